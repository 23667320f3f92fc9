"""Hits as the stages pass them on: the kernel's records, in which `span` numbers a recording."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from qbe_py.arrays import Bools, Floats, Ints
from qbe_py.matching.kernel import Hits
from qbe_py.store.container import creating, opened

HIT = np.dtype([*((name, np.int32) for name in ("query", "span", "start", "end")), ("cost", "f4")])


def joined(parts: Sequence[Hits]) -> Hits:
    """Parts that follow the archive's order, as one list that is ordered by query."""
    # NumPy copies records field by field, and plain rows much faster.
    rows = np.concatenate([np.empty((0, 5), np.int32), *(_rows(part) for part in parts)])
    return rows.take(np.argsort(rows[:, 0], kind="stable"), axis=0).view(HIT)[:, 0]


def chosen(hits: Hits, which: Bools) -> Hits:
    """`hits[which]` for a mask, but faster."""
    return _rows(hits).compress(which, axis=0).view(HIT)[:, 0]


def by_query(hits: Hits, queries: int) -> list[Hits]:
    """Views of each query's hits."""
    return np.split(hits, np.searchsorted(hits["query"], np.arange(1, queries)))


def best_of_each_recording(hits: Hits) -> Hits:
    pair = hits["query"].astype(np.int64) << 32 | hits["span"]
    first = np.diff(pair, prepend=-1) != 0
    return hits if first.all() else hits[np.lexsort((hits["cost"], pair))[first]]


def best(hits: Hits, count: int) -> Hits:
    """The `count` hits of least cost, best first. Ties keep their order."""
    return hits[_least(hits["cost"], count)]


def among_best(hits: Hits, count: int) -> Bools:
    """Which hits are among their query's `count` best."""
    keep, first = np.zeros(len(hits), bool), 0
    for own in by_query(hits, hits["query"].max(initial=0) + 1):
        keep[first + _least(own["cost"], count)] = True
        first += len(own)
    return keep


def overlaps(hits: Hits, start: int, end: int) -> Ints:
    """The frames that each hit shares with a place in its recording. Negative if they are apart."""
    return np.minimum(hits["end"], end) - np.maximum(hits["start"], start)


def save_hits(path: Path, hits: Hits, recordings: int) -> None:
    with creating(path, "hits") as file:
        file["hits"] = hits
        file.attrs["recordings"] = recordings


def load_hits(paths: Sequence[Path]) -> Hits:
    """Join the hits of an archive's shards, numbering the recordings on from shard to shard."""
    parts, first = [], 0
    for path in paths:
        with opened(path, "hits") as file:
            parts.append(file["hits"][:].astype(HIT))
            parts[-1]["span"] += first
            first += int(file.attrs["recordings"])
    return joined(parts)


def _least(costs: Floats, count: int) -> Ints:
    limit = np.partition(costs, count - 1)[count - 1] if count < len(costs) else np.inf
    near = np.flatnonzero(costs <= limit)
    return near[np.argsort(costs[near], kind="stable")[:count]]


def _rows(hits: Hits) -> Ints:
    return hits.view(np.int32).reshape(-1, 5)
