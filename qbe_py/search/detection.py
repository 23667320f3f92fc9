"""The pass over an archive."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Bools, Ints
from qbe_py.matching import kernel
from qbe_py.matching.kernel import Hits
from qbe_py.parallel import prefetched
from qbe_py.search.archive import Archive, Block
from qbe_py.search.hits import best_of_each_recording, chosen, joined, overlaps
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher, Template


class Place(NamedTuple):
    """Frames of a recording."""

    recording: int
    start: int
    end: int


class Probe(NamedTuple):
    """A query, ready to be searched for."""

    template: Template
    sources: Sequence[Place] = ()
    """Where its examples were cut from, if from the archive. Finding those would tell nothing."""


def detect(archive: Archive, probes: Sequence[Probe], system: System, threads: int) -> Hits:
    """Each query's best hit in each recording or, with `hits: all`, all that do not overlap."""
    if not probes:
        return joined([])
    matcher, dtw = Matcher(archive, system), system.variant()
    queries, spans = matcher.joined([probe.template for probe in probes])
    every = system.hits == "all"
    step = dtw.options()[-1]
    sources = np.array([(q, *p) for q, probe in enumerate(probes) for p in probe.sources], int)
    sources = sources.reshape(-1, 4)

    def scan(block: Block, which: Ints, peaks: bool) -> Hits:
        streams = matcher.streams(queries, block.frames)
        hits = kernel.search(streams, spans, block.spans[which], dtw, peaks=peaks, threads=threads)
        span = which[hits["span"]]
        keep = ~_mostly_silent(hits, block, span) if every else np.ones(len(hits), bool)
        hits["start"] += block.offsets[span]
        hits["end"] += block.offsets[span]
        hits["span"] = block.recordings[span]
        if peaks:
            keep &= (hits["start"] >= block.owned[0]) & (hits["start"] < block.owned[1])
            keep &= ~_at_a_source(hits, sources[np.isin(sources[:, 1], block.recordings)])
        hits = chosen(hits, keep)
        # Where a recording goes on, a better hit may yet come from the next block.
        return kernel.suppress(hits) if every and block.owned == (0, np.inf) else hits

    parts = []
    for block in prefetched(archive.blocks(2 * int(np.diff(spans).max()) + step, step)):
        # The best hit where a query was cut from is the query, so there the others are needed too.
        all_peaks = np.isin(block.recordings, sources[:, 1]) | every
        for peaks in np.unique(all_peaks):
            parts.append(scan(block, np.flatnonzero(all_peaks == peaks), bool(peaks)))
    hits = joined(parts)
    if every:
        return kernel.suppress(hits)
    return best_of_each_recording(hits[np.lexsort((hits["span"], hits["query"]))])


def _mostly_silent(hits: Hits, block: Block, span: Ints) -> Bools:
    if not block.silent.any():
        return np.zeros(len(hits), bool)
    before, first = np.r_[0, np.cumsum(block.silent)], block.spans[span, 0]
    silent = before[first + hits["end"]] - before[first + hits["start"]]
    return 2 * silent > hits["end"] - hits["start"]


def _at_a_source(hits: Hits, sources: Ints) -> Bools:
    """Which hits share over a quarter of their frames with a (query, recording, start, end)."""
    found = np.zeros(len(hits), bool)
    bounds = np.searchsorted(hits["query"], [sources[:, 0], sources[:, 0] + 1])
    for (_, recording, start, end), first, last in zip(sources, *bounds, strict=True):
        own = hits[first:last]
        shared = 4 * overlaps(own, start, end) > own["end"] - own["start"]
        found[first:last] |= shared & (own["span"] == recording)
    return found
