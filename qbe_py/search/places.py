"""Stretches of an archive's recordings, counted in frames."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from qbe_py.arrays import Bools, Ints


class Place(NamedTuple):
    recording: int
    """Its number in the archive."""
    start: int
    end: int
    """The frame after the last."""


@dataclass(frozen=True, eq=False)
class Places:
    """Many places, as one array a field. Subclasses add fields."""

    recording: Ints
    start: Ints
    end: Ints

    @staticmethod
    def of(places: Iterable[Place]) -> "Places":
        return Places(*np.array(list(places), np.int64).reshape(-1, 3).T)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        fields = vars(parts[0])
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in fields))

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, rows: slice | Ints | Bools) -> Self:
        return type(self)(*(column[rows] for column in vars(self).values()))

    def __iter__(self) -> Iterator[Place]:
        return map(Place, self.recording.tolist(), self.start.tolist(), self.end.tolist())

    @property
    def lengths(self) -> Ints:
        return self.end - self.start

    def shifted(self, frames: int | Ints) -> Self:
        return replace(self, start=self.start + frames, end=self.end + frames)

    def shared_with(self, place: Place) -> Ints:
        """How many frames each has in common with the place."""
        shared = np.minimum(self.end, place.end) - np.maximum(self.start, place.start)
        return np.where(self.recording == place.recording, np.maximum(shared, 0), 0)

    def start_keys(self) -> Ints:
        """Numbers that sort the places by recording, and then by start."""
        return self.recording.astype(np.int64) * 2**32 + self.start

    def starts_within(self, regions: "Places") -> Bools:
        """Which start inside one of the regions, which are in order and do not overlap."""
        if not len(regions):
            return np.zeros(len(self), bool)
        before = np.searchsorted(regions.start_keys(), self.start_keys(), "right") - 1
        same_recording = regions.recording[before] == self.recording
        return (before >= 0) & same_recording & (self.start < regions.end[before])

    def merged(self) -> "Places":
        """The same frames in order, with places that meet or overlap joined into one."""
        if not len(self):
            return self
        own = self[np.argsort(self.start_keys())]
        keys = own.start_keys()
        reached = np.maximum.accumulate(keys + own.lengths)
        firsts = np.flatnonzero(np.r_[True, keys[1:] > reached[:-1]])
        return Places(
            own.recording[firsts], own.start[firsts], np.maximum.reduceat(own.end, firsts)
        )
