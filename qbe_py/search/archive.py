"""A snapshot of some recordings and their stored streams, which any number of threads can read."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Bools, Ints
from qbe_py.audio.clip import Clip
from qbe_py.matching.frames import Distance, Frames
from qbe_py.matching.kernel import spans_of
from qbe_py.search.places import Place, Places
from qbe_py.store.recordings import Recordings
from qbe_py.store.streams import StreamFile
from qbe_py.tokenizers.excerpt import at_rate

_MOST_OPEN_FILES = 160
"""macOS lets a process open 256."""

Shard = Mapping[str, Path]
"""Each stream's file for one run of recordings."""


class Metric(NamedTuple):
    distance: Distance
    floor: float


class Stretches(NamedTuple):
    """The frames of some places, end to end."""

    frames: dict[str, Frames]
    silent: Bools
    spans: Ints
    """(places, 2): where each place lies in `frames`."""


class Archive:
    """Streams run at the slowest one's rate: the others give the frame at each frame's middle."""

    def __init__(
        self, recordings: Recordings, shards: Sequence[Shard], shard_sizes: Sequence[int]
    ) -> None:
        """The shards hold the recordings in order, `shard_sizes` of them each."""
        self.recordings, self.shards = recordings, tuple(shards)
        self.shard_starts: Ints = np.cumsum([0, *shard_sizes])
        """The number of each shard's first recording, and last the number of recordings."""
        most_open = max(1, _MOST_OPEN_FILES // len(shards[0]))
        self._files = lru_cache(most_open)(partial(_open, self.shards, shard_sizes))
        files = self._files(0)
        self.rates = {name: file.rate for name, file in files.items()}
        self.rate = min(self.rates.values())
        self.metrics = {name: Metric(file.distance, file.floor) for name, file in files.items()}
        self.lengths: Ints = np.maximum(1, recordings.durations * self.rate + 0.5).astype(np.int64)
        """Each recording's frames, as `frame_count` gives them."""

    @classmethod
    def of_streams(cls, streams: Mapping[str, Sequence[Path]]) -> "Archive":
        """The archive of each tokenizer's files, which are all cut alike."""
        shards = [
            dict(zip(streams, paths, strict=True)) for paths in zip(*streams.values(), strict=True)
        ]
        clips, durations, sizes = list[Clip](), list[float](), []
        for file in map(StreamFile, next(iter(streams.values()))):
            clips += file.clips
            durations += file.durations.tolist()
            sizes.append(len(file.clips))
        return cls(Recordings.of(clips, durations), shards, sizes)

    def whole(self, recordings: Ints | None = None) -> Places:
        """Each of the numbered recordings from start to end. By default, all of them."""
        numbers = np.arange(len(self.lengths)) if recordings is None else recordings
        return Places(numbers, np.zeros_like(numbers), self.lengths[numbers])

    def places_of(self, span: Clip) -> list[Place]:
        """Where a span of a file lies in the archive, which is nowhere if its file is outside."""
        places = []
        for number in self.recordings.holding(span):
            origin, length = self.recordings.clip(number).start, int(self.lengths[number])
            start = max(0, round((span.start - origin) * self.rate))
            end = (
                length if span.end is None else min(length, round((span.end - origin) * self.rate))
            )
            if start < end:
                places.append(Place(number, start, end))
        return places

    def shard_of(self, recordings: Ints) -> Ints:
        return np.searchsorted(self.shard_starts, recordings, "right") - 1

    def frames_at(self, place: Place) -> dict[str, Frames]:
        return self.read(Places.of([place])).frames

    def read(self, places: Places, streams: Collection[str] = ()) -> Stretches:
        """The frames of one place or more, in any order, in some streams or else in all."""
        names = [name for name in self.rates if name in streams or not streams]
        shards = self.shard_of(places.recording)
        changes = (np.flatnonzero(np.diff(shards)) + 1).tolist()
        parts = [
            self._read_shard(shards[first], places[first:stop], names)
            for first, stop in zip([0, *changes], [*changes, len(places)], strict=True)
        ]
        return Stretches(
            {name: Frames.concatenate([frames[name] for frames, _ in parts]) for name in names},
            np.concatenate([silent for _, silent in parts]),
            spans_of(places.lengths),
        )

    def _read_shard(
        self, shard: int, places: Places, names: Sequence[str]
    ) -> tuple[dict[str, Frames], Bools]:
        """The places' frames, and which of them are silent."""
        clips, files = places.recording - self.shard_starts[shard], self._files(int(shard))
        slowest = next(file for file in files.values() if file.rate == self.rate)
        runs = _runs(slowest.offsets[clips] + places.start, slowest.offsets[clips] + places.end)
        frames = {
            name: file.frames(*runs)
            if file.rate == self.rate
            else self._slowed(file, clips, places)
            for name, file in files.items()
            if name in names
        }
        return frames, slowest.silent(*runs)

    def _slowed(self, file: StreamFile, clips: Ints, places: Places) -> Frames:
        """A faster stream's frames at the archive's rate."""
        parts = []
        for clip, place in zip(clips, places, strict=True):
            first, stop = file.offsets[clip : clip + 2]
            wanted = np.arange(place.start, place.end)
            rows = first + at_rate(wanted, self.rate, file.rate, stop - first)
            parts.append(file.frames(rows[0], rows[-1] + 1)[rows - rows[0]])
        return Frames.concatenate(parts)


def _open(shards: Sequence[Shard], sizes: Sequence[int], number: int) -> dict[str, StreamFile]:
    files = {name: StreamFile(path) for name, path in shards[number].items()}
    for file in files.values():
        file.require_clips(sizes[number])
    return files


def _runs(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """The same rows as the ranges hold, with each range that continues another joined to it."""
    is_first = np.ones(len(starts) + 1, bool)
    is_first[1:-1] = starts[1:] != ends[:-1]
    return starts[is_first[:-1]], ends[is_first[1:]]
