"""Giving hits back the frames that `crop` took from their query."""

from dataclasses import replace

import numpy as np

from qbe_py.arrays import Ints
from qbe_py.search.hits import Hits


def widen(hits: Hits, frames: int) -> Hits:
    """Add frames at both ends of each hit, but no more than a quarter of its length at each."""
    edge = np.minimum(frames, hits.lengths // 4)
    return replace(hits, start=np.maximum(hits.start - edge, 0), end=hits.end + edge)


def split_overlaps(hits: Hits) -> Hits:
    """Give the frames that two neighbours share to the better, as far as the other's middle."""
    overlaps = hits.follows_a_neighbour()[1:] & (hits.end[:-1] > hits.start[1:])
    rows = np.flatnonzero(overlaps)
    earlier, later = hits[rows], hits[rows + 1]
    border = np.where(earlier.cost <= later.cost, earlier.end, later.start)
    border = border.clip(_middle(earlier) + 1, _middle(later))
    start, end = hits.start.copy(), hits.end.copy()
    end[rows] = border
    start[rows + 1] = border
    return replace(hits, start=start, end=end)


def _middle(hits: Hits) -> Ints:
    return (hits.start + hits.end - 1) // 2
