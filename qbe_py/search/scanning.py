"""The pass over an archive, or over regions of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from qbe_py.arrays import Bools, Ints
from qbe_py.matching import kernel
from qbe_py.search.archive import Archive
from qbe_py.search.blocks import Block, read_blocks
from qbe_py.search.hits import Hits
from qbe_py.search.places import Places
from qbe_py.search.probe import Probe
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher


def scan(
    archive: Archive, probes: Sequence[Probe], system: System, threads: int, best: int | None = None
) -> Hits:
    """Each query's best hit in each recording or, with `hits: all`, all that do not overlap.

    With `best`, only so many of each query's are kept.
    """
    parts: list[Hits] = []
    first_query = 0
    # Probes with the same regions share the reading of them.
    for _, group in groupby(probes, key=lambda probe: id(probe.regions)):
        together = list(group)
        found: list[Hits] = []
        for hits in _Pass(archive, together, system, threads).hits():
            found.append(replace(hits, query=hits.query + first_query))
            if best:
                so_far = Hits.joined(found)
                found = [so_far[so_far.best_rows(best)]]
        parts += found
        first_query += len(together)
    return Hits.joined(parts)


def at_a_source(hits: Hits, probes: Sequence[Probe]) -> Bools:
    """Which hits have over a quarter of their frames where their own query was cut from."""
    found = np.zeros(len(hits), bool)
    for probe, rows in zip(probes, hits.rows_by_query(len(probes)), strict=True):
        for source in probe.sources:
            own = hits[rows]
            found[rows] |= 4 * own.shared_with(source) > own.lengths
    return found


class _Pass:
    """One reading of the regions that some probes share."""

    def __init__(
        self, archive: Archive, probes: Sequence[Probe], system: System, threads: int
    ) -> None:
        self._archive, self._probes, self._threads = archive, probes, threads
        self._matcher, self._dtw = Matcher(archive, system), system.variant()
        self._queries, self._query_spans = self._matcher.joined([p.template for p in probes])
        self._wants_all = system.hits == "all"
        self._sources = Places.of(place for probe in probes for place in probe.sources)

    def hits(self) -> Iterator[Hits]:
        """The finished hits, a few whole recordings at a time."""
        regions = self._probes[0].regions
        step = self._dtw.options()[-1]
        longest_path = 2 * int(np.diff(self._query_spans).max())
        regions = self._archive.whole() if regions is None else regions
        blocks = read_blocks(self._archive, regions, longest_path + step, step)
        for candidates in self._by_whole_recordings(blocks, regions):
            if self._wants_all:
                yield candidates.without_overlaps()
            else:
                yield candidates.best_of_each_recording()

    def _by_whole_recordings(self, blocks: Iterable[Block], regions: Places) -> Iterator[Hits]:
        """The blocks' candidates, held back while a better one may come from the next block."""
        held: list[Hits] = []
        for block in blocks:
            held += self._candidates(block)
            recording, reached = block.pieces.recording[-1], block.pieces.owned_end[-1]
            last_region = np.searchsorted(regions.recording, recording, "right") - 1
            if reached == regions.end[last_region]:
                yield Hits.joined(held)
                held = []

    def _candidates(self, block: Block) -> list[Hits]:
        # The best hit where a query was cut from is the query, so there the others are needed too.
        wants_peaks = np.isin(block.pieces.recording, self._sources.recording) | self._wants_all
        return [
            self._search(block, np.flatnonzero(wants_peaks == peaks), peaks)
            for peaks in (False, True)
            if np.any(wants_peaks == peaks)
        ]

    def _search(self, block: Block, piece_numbers: Ints, peaks: bool) -> Hits:
        """Run the kernel on some of a block's pieces."""
        pieces, spans = block.pieces[piece_numbers], block.stretches.spans[piece_numbers]
        streams = self._matcher.streams(self._queries, block.stretches.frames)
        records = kernel.search(
            streams, self._query_spans, spans, self._dtw, peaks=peaks, threads=self._threads
        )
        in_piece = Hits.from_records(records)
        piece = in_piece.recording
        hits = replace(in_piece, recording=pieces.recording.astype(np.int32)[piece])
        hits = hits.shifted(pieces.start.astype(np.int32)[piece])
        unwanted = np.zeros(len(hits), bool)
        if self._wants_all and block.stretches.silent.any():
            unwanted |= _mostly_silent(in_piece.shifted(spans[piece, 0]), block.stretches.silent)
        if peaks and np.any(pieces.lengths != pieces.owned().lengths):
            unwanted |= hits.start < pieces.owned_start[piece]
            unwanted |= hits.start >= pieces.owned_end[piece]
        if peaks and np.isin(self._sources.recording, pieces.recording).any():
            unwanted |= at_a_source(hits, self._probes)
        return hits[~unwanted] if unwanted.any() else hits


def _mostly_silent(hits: Hits, silent: Bools) -> Bools:
    """Which hits, in frames of `silent`, lie for more than half in digital silence."""
    silent_before = np.r_[0, np.cumsum(silent)]
    return 2 * (silent_before[hits.end] - silent_before[hits.start]) > hits.lengths
