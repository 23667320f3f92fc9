"""Cutting regions of an archive into blocks, so that a scan of any size takes bounded memory."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Ints, ranges
from qbe_py.parallel import prefetched
from qbe_py.search.archive import Archive, Stretches
from qbe_py.search.places import Places

BLOCK_FRAMES = 1 << 15


@dataclass(frozen=True, eq=False)
class Pieces(Places):
    """Regions, with the long ones cut into pieces that overlap.

    region    |--------------------------|
    piece 0   |============-----|
    piece 1              |-==============|      = is owned, - is only heard
    """

    owned_start: Ints
    owned_end: Ints
    """A hit belongs to the piece that owns its first frame."""

    def owned(self) -> Places:
        return Places(self.recording, self.owned_start, self.owned_end)


class Block(NamedTuple):
    pieces: Pieces
    stretches: Stretches
    """The pieces' frames."""


def read_blocks(archive: Archive, regions: Places, reach: int, step: int = 1) -> Iterator[Block]:
    """Read regions that are in order, each block while the one before it is in use.

    A piece is heard for `step` frames before those that it owns, and for `reach` frames after.
    """
    size = max(BLOCK_FRAMES, 8 * reach) // step * step
    pieces = _cut(regions, size, reach, step)
    return prefetched(Block(own, archive.read(own)) for own in _grouped(pieces, size))


def _cut(regions: Places, size: int, reach: int, step: int) -> Pieces:
    counts = np.maximum(1, -(-(regions.lengths - reach - step) // size))
    region = regions[np.repeat(np.arange(len(regions)), counts)]
    number_in_region = ranges(np.zeros_like(counts), counts)
    is_last = number_in_region + 1 == np.repeat(counts, counts)
    owned_start = region.start + number_in_region * size
    owned_end = np.where(is_last, region.end, owned_start + size)
    start = np.maximum(region.start, owned_start - step)
    end = np.minimum(region.end, owned_end + reach)
    return Pieces(region.recording, start, end, owned_start, owned_end)


def _grouped(pieces: Pieces, size: int) -> Iterator[Pieces]:
    """Runs of pieces with at most `size` frames in all, or else one piece alone."""
    before = np.r_[0, np.cumsum(pieces.lengths)]
    first = 0
    while first < len(pieces):
        stop = max(first + 1, int(np.searchsorted(before, before[first] + size, "right")) - 1)
        yield pieces[first:stop]
        first = stop
