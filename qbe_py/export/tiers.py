"""One recording's hits as tiers of intervals, which Praat and ELAN forbid to overlap."""

from bisect import bisect
from collections import defaultdict
from typing import NamedTuple

import polars as pl

from qbe_py.audio.discover import distinct
from qbe_py.export.names import one_line


class Interval(NamedTuple):
    """Times are in milliseconds, ELAN's unit, so that no later rounding can make an overlap."""

    start: int
    end: int
    label: str


def tiers(hits: pl.DataFrame, duration: int | None = None) -> dict[str, list[Interval]]:
    """A tier for each query, in time order. A hit that overlaps a better one takes another.

    `hits` are ranked. Every interval lasts at least a millisecond, and lies within `duration`.
    """
    lanes: dict[str, list[list[Interval]]] = defaultdict(list)
    for query, rank, begins, ends, score in hits["query", "rank", "start", "end", "score"].rows():
        start = max(0, round(begins * 1000))
        end = max(start + 1, round(ends * 1000))
        if duration:
            start, end = min(start, duration - 1), min(end, duration)
        interval = Interval(start, end, f"{one_line(query)} #{rank} ({score:.3f})")
        if not any(_insert(lane, interval) for lane in lanes[query]):
            lanes[query].append([interval])
    # First tiers come first, so that they keep their queries' names.
    named = sorted(
        ((depth, query, lane) for query in lanes for depth, lane in enumerate(lanes[query])),
        key=lambda entry: entry[0],
    )
    names = distinct(one_line(query) for _, query, _ in named)
    return {name: lane for name, (*_, lane) in zip(names, named, strict=True)} or {"hits": []}


def _insert(lane: list[Interval], interval: Interval) -> bool:
    at = bisect(lane, interval)
    if (at and lane[at - 1].end > interval.start) or (
        at < len(lane) and lane[at].start < interval.end
    ):
        return False
    lane.insert(at, interval)
    return True
