"""Searching a large archive exactly, but only where the coarse pass finds candidates."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.search import coarse
from qbe_py.search.hits import Hits
from qbe_py.search.places import Places
from qbe_py.search.probe import Probe

FEWEST = 1024
"""The cells that every query is searched for in."""
_FOR_EACH_HIT = 16
"""A query takes more cells until it has this many for each hit that it reports."""
_MOST_SHARE = 1 / 5
"""With more of the cells than this, searching all of them is about as quick."""

Passes = Callable[[Sequence[Probe]], Hits]
"""Runs the exact search and all steps after it."""


def search_candidates(
    stream: coarse.CoarseStream,
    probes: Sequence[Probe],
    passes: Passes,
    count_reported: Callable[[Hits], int],
    threads: int,
) -> Hits:
    """The probes' hits in their best regions. They are limited to the same recordings, if any."""
    archive = stream.archive
    recordings = archive.whole() if not probes or probes[0].regions is None else probes[0].regions
    if not probes or recordings.lengths.sum() < coarse.LEAST_SECONDS * archive.rate:
        return passes(probes)
    is_limited = len(recordings) < len(archive.recordings)
    cells = stream.cells_in(recordings.recording) if is_limited else np.arange(stream.cells)
    sample = coarse.blind_sample(recordings, archive.rate)

    def search(probe: Probe, costs: Floats) -> Hits:
        wanted = FEWEST
        while wanted < _MOST_SHARE * len(cells):
            likely = stream.regions(cells[_least(costs, wanted)], probe)
            likely = (
                likely[np.isin(likely.recording, recordings.recording)] if is_limited else likely
            )
            regions = Places.concatenate([likely, sample]).merged()
            hits = passes([probe._replace(regions=regions, sample=sample)])
            needed = _FOR_EACH_HIT * count_reported(hits)
            if needed <= wanted:
                return hits
            wanted = 2 * needed
        return passes([probe])

    parts = []
    for number, costs in enumerate(stream.costs(probes, threads)):
        hits = search(probes[number], costs[cells] if is_limited else costs)
        parts.append(replace(hits, query=hits.query + number))
    return type(parts[0]).concatenate(parts)


def _least(costs: Floats, count: int) -> Ints:
    """Where the `count` least costs are, in order of place."""
    return np.flatnonzero(costs <= np.partition(costs, count)[count])
