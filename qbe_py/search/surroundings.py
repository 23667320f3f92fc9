"""Places together with the frames around them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Bools, Floats, Ints, ranges
from qbe_py.matching.frames import Frames
from qbe_py.matching.vectors import unit
from qbe_py.search.archive import Archive
from qbe_py.search.places import Places


def main_stream(archive: Archive) -> str:
    """The first stream that is more than a penalty."""
    return min(archive.metrics, key=lambda name: archive.metrics[name].distance == "penalty")


class Surroundings(NamedTuple):
    around: Places
    frames: Frames
    """Of the main stream."""
    streams: Mapping[str, Frames]
    silent: Bools
    first_rows: Ints
    """Where each of `around` starts in `frames`."""

    @classmethod
    def read(
        cls, archive: Archive, places: Places, margin: int, all_streams: bool = False
    ) -> "Surroundings":
        """Each place with `margin` frames on both sides, as far as its recording has them."""
        start = np.maximum(places.start - margin, 0)
        end = np.minimum(places.end + margin, archive.lengths[places.recording])
        around = Places(places.recording, np.minimum(start, end - 1), end)
        # In order, so that each shard is turned to once.
        order, stream = np.argsort(around.recording, kind="stable"), main_stream(archive)
        frames, silent, spans = archive.read(around[order], () if all_streams else [stream])
        return cls(around, frames[stream], frames, silent, spans[np.argsort(order), 0])

    def rows(self, frames: Ints) -> Ints:
        """(places, n): where numbered frames of each place's recording lie, or else the nearest."""
        start, end = self.around.start[:, None], self.around.end[:, None]
        return np.minimum(np.maximum(frames, start), end - 1) - start + self.first_rows[:, None]

    def holds(self, frames: Ints) -> Bools:
        """(places, n): which of the numbered frames were read."""
        return (frames >= self.around.start[:, None]) & (frames < self.around.end[:, None])

    def directions(self, frames: Ints) -> Floats:
        """(places, n, dimensions): the numbered frames, or else the nearest, at unit length."""
        chosen = self.frames[self.rows(frames).ravel()]
        return unit(chosen.dense()).reshape(*frames.shape, -1)

    def directions_inside(self, places: Places) -> Floats:
        """(frames, dimensions): the frames of the places themselves, end to end, at unit length."""
        firsts = self.rows(places.start[:, None])[:, 0]
        return unit(self.frames[ranges(firsts, places.lengths)].dense())
