"""Hits as the steps of a search pass them on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from qbe_py.arrays import Bools, Floats, Ints
from qbe_py.matching import kernel
from qbe_py.search.places import Places
from qbe_py.store.container import creating, opened

_RECORD = np.dtype(
    [("query", "i4"), ("span", "i4"), ("start", "i4"), ("end", "i4"), ("cost", "f4")]
)
"""A hit as the kernel and the files hold it. `span` is the recording."""


@dataclass(frozen=True, eq=False)
class Hits(Places):
    """Places where queries match, in order of query, recording and start unless said otherwise."""

    query: Ints
    """Its number among the queries that were searched for together."""
    cost: Floats
    """The mean distance along the path. Lower is better."""

    @classmethod
    def from_records(cls, records: kernel.Hits) -> Self:
        names = ("span", "start", "end", "query", "cost")
        return cls(*(np.ascontiguousarray(records[name]) for name in names))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Join parts that follow the archive's order, and put them in order of query."""
        if not parts:
            return cls.from_records(np.empty(0, _RECORD))
        hits = cls.concatenate(parts)
        in_order = np.all(hits.query[:-1] <= hits.query[1:])
        return hits if in_order else hits[np.argsort(hits.query, kind="stable")]

    def records(self) -> kernel.Hits:
        records = np.empty(len(self), _RECORD)
        records["query"], records["span"], records["cost"] = self.query, self.recording, self.cost
        records["start"], records["end"] = self.start, self.end
        return records

    def rows_by_query(self, queries: int) -> list[slice]:
        """Where the hits of each of so many queries lie."""
        bounds = np.searchsorted(self.query, np.arange(queries + 1)).tolist()
        return list(map(slice, bounds, bounds[1:]))

    def by_query(self, queries: int) -> list[Self]:
        return [self[rows] for rows in self.rows_by_query(queries)]

    def best(self, count: int) -> Self:
        """The `count` hits of least cost, best first. Ties keep their order."""
        return self[least(self.cost, count)]

    def best_rows(self, count: int) -> Ints:
        """The rows of each query's `count` best hits, in order."""
        queries = self.rows_by_query(int(self.query.max(initial=0)) + 1)
        rows = [own.start + least(self.cost[own], count) for own in queries]
        return np.sort(np.concatenate(rows))

    def best_of_each_recording(self) -> Self:
        ranked = self[np.lexsort((self.cost, self.recording, self.query))]
        return ranked[~ranked.follows_a_neighbour()]

    def without_overlaps(self) -> Self:
        """Take each query's hits best first, and drop or trim those that better ones cover."""
        return self.from_records(kernel.suppress(self.records()))

    def follows_a_neighbour(self) -> Bools:
        """Which hits have the query and the recording of the hit before them."""
        same_query = np.diff(self.query, prepend=-1) == 0
        return same_query & (np.diff(self.recording, prepend=-1) == 0)


def save_hits(path: Path, hits: Hits, recordings: int) -> None:
    with creating(path, "hits") as file:
        file["hits"] = hits.records()
        file.attrs["recordings"] = recordings


def load_hits(paths: Sequence[Path]) -> Hits:
    """Join the hits of an archive's shards, numbering the recordings on from shard to shard."""
    parts, first = [], 0
    for path in paths:
        with opened(path, "hits") as file:
            hits = Hits.from_records(file["hits"][:])
            parts.append(replace(hits, recording=hits.recording + first))
            first += int(file.attrs["recordings"])
    return Hits.joined(parts)


def least(costs: Floats, count: int) -> Ints:
    """Where the `count` least costs are, least first. Ties keep their order."""
    limit = np.partition(costs, count - 1)[count - 1] if count < len(costs) else np.inf
    near = np.flatnonzero(costs <= limit)
    return near[np.argsort(costs[near], kind="stable")[:count]]
