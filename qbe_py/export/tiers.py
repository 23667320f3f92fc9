"""One recording's hits as tiers of intervals, which Praat and ELAN forbid to overlap."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import polars as pl

from qbe_py.audio.discover import distinct
from qbe_py.export.names import one_line


class Interval(NamedTuple):
    """Times are in milliseconds, ELAN's unit, so that no later rounding can make an overlap."""

    start: int
    end: int
    label: str

    @classmethod
    def of(cls, start: float, end: float, label: str, duration: float | None = None) -> "Interval":
        """Converts from seconds. It lasts at least a millisecond, and ends by `duration`."""
        first = round(start * 1000)
        last = max(first + 1, round(end * 1000))
        if limit := int((duration or 0) * 1000):
            first, last = min(first, limit - 1), min(last, limit)
        return cls(first, last, one_line(label))


Tiers = dict[str, list[Interval]]
"""Each tier's intervals are in time order, and do not overlap."""


def hit_tiers(hits: pl.DataFrame, duration: float | None = None) -> Tiers:
    """A tier for each query of the ranked `hits`, and more where its hits overlap."""
    by_query = defaultdict(list)
    for query, rank, start, end, score in hits["query", "rank", "start", "end", "score"].rows():
        label = f"{query} #{rank} ({score:.3f})"
        by_query[query].append(Interval.of(max(0, start), end, label, duration))
    return without_overlaps(by_query) or {"hits": []}


def without_overlaps(wanted: Mapping[str, Iterable[Interval]]) -> Tiers:
    """Moves each interval that overlaps an earlier one to a further tier, `name~2`."""
    lanes = [
        (depth, name, lane)
        for name, intervals in wanted.items()
        for depth, lane in enumerate(_lanes(intervals))
    ]
    # First tiers come first, so that they keep their names.
    lanes.sort(key=lambda entry: entry[0])
    names = distinct(one_line(name) for _, name, _ in lanes)
    return {name: lane for name, (*_, lane) in zip(names, lanes, strict=True)}


def renamed(tiers: Tiers, taken: Iterable[str]) -> Tiers:
    """The tiers under names that differ from those that a file has already."""
    existing = list(dict.fromkeys(taken))
    return dict(zip(distinct([*existing, *tiers])[len(existing) :], tiers.values(), strict=True))


def _lanes(intervals: Iterable[Interval]) -> list[list[Interval]]:
    lanes: list[list[Interval]] = []
    for interval in intervals:
        if not any(_insert(lane, interval) for lane in lanes):
            lanes.append([interval])
    return lanes


def _insert(lane: list[Interval], interval: Interval) -> bool:
    """Puts the interval in its place, if there is room for it."""
    at = bisect(lane, interval)
    if (at and lane[at - 1].end > interval.start) or (
        at < len(lane) and lane[at].start < interval.end
    ):
        return False
    lane.insert(at, interval)
    return True
