"""The coarse pass: where in a large archive a query is worth searching for exactly."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats, Ints, ranges
from qbe_py.matching import coarse
from qbe_py.parallel import ordered_map
from qbe_py.search.archive import Archive
from qbe_py.search.places import Places
from qbe_py.search.probe import Probe
from qbe_py.search.templates import length
from qbe_py.store.coarse import CELL, coarsened, open_coarse
from qbe_py.store.rows import Rows

LEAST_SECONDS = 8 * 3600
"""A smaller archive is searched exhaustively."""
_BLOCK_CELLS = 4096
"""So many are read and scanned at a time. They stay in the processor's cache."""
_JOB_CELLS = 4 * _BLOCK_CELLS
_MOST_OPEN_FILES = 60
_MARGIN_FRAMES = 8
_SAMPLE_PIECES = 60
_SAMPLE_PIECE_SECONDS = 15


class _Job(NamedTuple):
    cells: Rows
    first: int
    stop: int
    place: int
    """The number of its first cell among all of the archive's."""


class CoarseStream:
    """The coarse streams of all of an archive's shards, with their cells numbered throughout."""

    def __init__(self, archive: Archive, paths: Sequence[Path], stream: str) -> None:
        self.archive, self._paths, self._stream = archive, paths, stream
        self._offsets = np.r_[0, np.cumsum(archive.lengths)]
        """Where each recording starts, with all recordings end to end."""
        self._shard_offsets = self._offsets[archive.shard_starts]
        self._first_cells = np.r_[0, np.cumsum(-(-np.diff(self._shard_offsets) // CELL))]
        self.cells = int(self._first_cells[-1])
        self._kept_open = cache(open_coarse)

    def costs(self, probes: Sequence[Probe], threads: int) -> Floats:
        """(probes, cells) the cost of each probe's best match that starts in each cell."""
        queries = [coarsened(probe.template[self._stream]) for probe in probes]
        reach = -(-2 * max(map(len, queries)) // coarse.CELL_FRAMES)
        costs = np.empty((len(queries), self.cells), np.float32)

        def scan(job: _Job) -> None:
            for first in range(job.first, job.stop, _BLOCK_CELLS):
                count, place = min(_BLOCK_CELLS, job.stop - first), job.place + first - job.first
                cells = job.cells.read(np.array([first]), np.array([first + count + reach]))
                costs[:, place : place + count] = coarse.scan(cells, queries)[:, :count]

        for _ in ordered_map(scan, self._jobs(), threads):
            pass
        return costs

    def cells_in(self, recordings: Ints) -> Ints:
        """The cells that hold any frame of these recordings."""
        shards = self.archive.shard_of(recordings)
        start = self._offsets[recordings] - self._shard_offsets[shards]
        first, last = start // CELL, (start + self.archive.lengths[recordings] - 1) // CELL
        return np.unique(ranges(self._first_cells[shards] + first, last - first + 1))

    def regions(self, cells: Ints, probe: Probe) -> Places:
        """The places that hold every match of the probe that starts in one of these cells."""
        shards = np.searchsorted(self._first_cells, cells, "right") - 1
        starts = self._shard_offsets[shards] + (cells - self._first_cells[shards]) * CELL
        frames = length(probe.template)
        ends = starts + CELL + 2 * frames
        places = _places(starts - _MARGIN_FRAMES, ends, self.archive.whole())
        # A sliver of a neighbouring recording can hold no match.
        is_whole = places.lengths == self.archive.lengths[places.recording]
        return places[is_whole | (2 * places.lengths > frames)].merged()

    def _jobs(self) -> Iterator[_Job]:
        for shard, path in enumerate(self._paths):
            frames = self._shard_offsets[shard + 1] - self._shard_offsets[shard]
            cells = (self._kept_open if shard < _MOST_OPEN_FILES else open_coarse)(
                path, self._stream, frames
            )
            for first in range(0, cells.count, _JOB_CELLS):
                stop = min(cells.count, first + _JOB_CELLS)
                yield _Job(cells, first, stop, self._first_cells[shard] + first)


def blind_sample(recordings: Places, rate: float) -> Places:
    """A quarter of an hour of these whole recordings, in pieces spread evenly through them."""
    starts = np.linspace(
        0, recordings.lengths.sum(), _SAMPLE_PIECES, endpoint=False, dtype=np.int64
    )
    return _places(starts, starts + round(_SAMPLE_PIECE_SECONDS * rate), recordings).merged()


def _places(starts: Ints, ends: Ints, recordings: Places) -> Places:
    """Stretches of some whole recordings laid end to end, as places in each of them."""
    offsets = np.r_[0, np.cumsum(recordings.lengths)]
    starts, ends = starts.clip(0), ends.clip(max=offsets[-1])
    first, last = (np.searchsorted(offsets, at, "right") - 1 for at in (starts, ends - 1))
    counts = last - first + 1
    rows = ranges(first, counts)
    start = np.maximum(np.repeat(starts, counts), offsets[rows]) - offsets[rows]
    end = np.minimum(np.repeat(ends, counts), offsets[rows + 1]) - offsets[rows]
    return Places(recordings.recording[rows], start, end)
