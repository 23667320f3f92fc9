"""The stored streams of some recordings, read a block at a time and aligned in time."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Bools, Ints
from qbe_py.audio.clip import Clip
from qbe_py.errors import InputError
from qbe_py.matching.frames import Frames
from qbe_py.matching.kernel import spans_of
from qbe_py.store.streams import StreamFile
from qbe_py.tokenizers.excerpt import at_rate

BLOCK_FRAMES = 1 << 15


class Block(NamedTuple):
    """Whole recordings, or part of a long one. Each array has one entry for each of those."""

    frames: dict[str, Frames]
    silent: Bools
    recordings: Ints
    spans: Ints
    """(n, 2) where each lies in `frames`."""
    offsets: Ints
    """The frame of its recording at which each begins."""
    owned: tuple[float, float]
    """Hits that start outside these frames of the recording belong to another block."""


class Archive:
    """Streams run at the slowest one's rate: the others give the frame at each frame's middle."""

    def __init__(self, shards: Mapping[str, Sequence[Path]]) -> None:
        """`shards` has each tokenizer's files, all cut alike."""
        self._shards = [
            dict(zip(shards, paths, strict=True)) for paths in zip(*shards.values(), strict=True)
        ]
        lengths, self._first = [], [0]
        for shard in self._shards:
            files = {name: StreamFile(path) for name, path in shard.items()}
            slowest = min(files.values(), key=lambda file: file.rate)
            for file in files.values():
                if len(file.offsets) != len(slowest.offsets):
                    raise InputError(f"{file.path} and {slowest.path} hold different recordings")
            lengths.append(np.diff(slowest.offsets))
            self._first.append(self._first[-1] + len(lengths[-1]))
        self._last = len(self._shards) - 1, files
        self.rates = {name: file.rate for name, file in files.items()}
        self.rate = slowest.rate
        self.lengths: Ints = np.concatenate(lengths)
        self.metrics = {
            name: (file.file.attrs["distance"], float(file.file.attrs["floor"]))
            for name, file in files.items()
        }
        """Each stream's distance and floor."""

    @cached_property
    def recordings(self) -> list[Clip]:
        return [clip for file in self._first_stream() for clip in file.clips]

    @cached_property
    def durations(self) -> list[float]:
        return [duration for file in self._first_stream() for duration in file.durations]

    def blocks(self, reach: int, step: int = 1) -> Iterator[Block]:
        """Parts of a long recording overlap, by `step` frames before and `reach` after."""
        size = max(BLOCK_FRAMES, 8 * reach) // step * step
        for shard, first in enumerate(self._first[:-1]):
            files, lengths = self._open(shard), self.lengths[first : self._first[shard + 1]]
            ends, k = np.cumsum(lengths), 0
            while k < len(lengths):
                stop = max(k + 1, int(np.searchsorted(ends, ends[k] - lengths[k] + size, "right")))
                clips = np.arange(k, stop)
                starts = range(0, max(1, lengths[k] - reach - step), size)
                for start, next_start in zip(starts, [*starts[1:], np.inf], strict=True):
                    begin = np.full(len(clips), max(0, start - step))
                    end = np.minimum(lengths[clips], next_start + reach).astype(np.int64)
                    frames, silent = self._read(files, clips, begin, end)
                    spans = spans_of(end - begin)
                    yield Block(frames, silent, first + clips, spans, begin, (start, next_start))
                k = stop

    def region(self, recording: int, start: int, end: int) -> dict[str, Frames]:
        shard = int(np.searchsorted(self._first, recording, "right")) - 1
        where = np.array([[recording - self._first[shard]], [start], [end]])
        return self._read(self._open(shard), *where)[0]

    def _open(self, shard: int) -> dict[str, StreamFile]:
        # A large index has more shards than a process may hold open.
        if self._last[0] != shard:
            self._last = shard, {name: StreamFile(p) for name, p in self._shards[shard].items()}
        return self._last[1]

    def _first_stream(self) -> Iterator[StreamFile]:
        return (StreamFile(next(iter(shard.values()))) for shard in self._shards)

    def _read(
        self, files: Mapping[str, StreamFile], clips: Ints, begin: Ints, end: Ints
    ) -> tuple[dict[str, Frames], Bools]:
        """Frames from begin[k] to end[k] of neighbouring clips, which join without a gap."""
        frames = {}
        for name, file in files.items():
            first = file.offsets[clips]
            if file.rate == self.rate:
                run = first[0] + begin[0], first[-1] + end[-1]
                frames[name], slowest = file.frames(*run), (file, run)
                continue
            owner = np.repeat(np.arange(len(clips)), end - begin)
            ours = np.arange(len(owner)) + (begin - spans_of(end - begin)[:, 0])[owner]
            counts = file.offsets[clips + 1] - first
            rows = first[owner] + at_rate(ours, self.rate, file.rate, counts[owner])
            frames[name] = file.frames(rows[0], rows[-1] + 1)[rows - rows[0]]
        return frames, slowest[0].silent(*slowest[1])
