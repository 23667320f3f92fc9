"""One tokenizer's frames for some clips, laid end to end in HDF5 (see docs/artifacts.md)."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from qbe_py.arrays import Bools, Floats, Ints
from qbe_py.audio.clip import Clip
from qbe_py.errors import DamageError
from qbe_py.matching.frames import Distance, Frames
from qbe_py.store.container import creating, opened
from qbe_py.store.rows import Rows
from qbe_py.tokenizers.base import Tokenizer
from qbe_py.tokenizers.graph import settings_of

_CHUNK_BYTES = 1 << 18
_FLUSH_BYTES = 1 << 23
_COPIED_FRAMES = 1 << 15


class StreamWriter:
    """Takes a clip's frames in pieces, and then either `finish` or `discard`."""

    def __init__(self, file: h5py.File) -> None:
        self._file = file
        self._clips: list[Clip] = []
        self._durations: list[float] = []
        self._offsets = [0]
        self._pending: list[dict[str, NDArray[Any]]] = []
        self._written = self._length = 0

    def append(self, frames: Frames, silent: Bools) -> None:
        arrays = {"values": frames.values, "silent": silent}
        if frames.indices is not None:
            arrays["indices"] = frames.indices
        if "values" not in self._file:
            self._file.attrs["dimensions"] = frames.dimensions
            rows = max(1, _CHUNK_BYTES // frames.values[0].nbytes)
            for key, array in arrays.items():
                width = array.shape[1:]
                self._file.create_dataset(
                    key, (0, *width), array.dtype, maxshape=(None, *width), chunks=(rows, *width)
                )
        self._pending.append(arrays)
        self._length += len(frames)
        if (self._length - self._written) * frames.values[0].nbytes > _FLUSH_BYTES:
            self._flush()

    def finish(self, clip: Clip, duration: float) -> None:
        self._clips.append(clip)
        self._durations.append(duration)
        self._offsets.append(self._length)

    def copy(self, source: "StreamFile", first: int, stop: int) -> None:
        """Append and finish a run of another file's clips."""
        offsets = source.offsets[first : stop + 1]
        self._clips += source.clips[first:stop]
        self._durations += source.durations[first:stop].tolist()
        self._offsets += (self._length + offsets[1:] - offsets[0]).tolist()
        for start in range(offsets[0], offsets[-1], _COPIED_FRAMES):
            end = min(start + _COPIED_FRAMES, offsets[-1])
            self.append(source.frames(start, end), source.silent(start, end))

    def discard(self) -> None:
        """Forget the frames appended since the last `finish`."""
        self._flush()
        self._written = self._length = self._offsets[-1]
        for dataset in self._file.values():
            dataset.resize(self._length, axis=0)

    def close(self) -> None:
        self._flush()
        clips = self._file.create_group("clips")
        for key in ("name", "path", "speaker"):
            texts = [getattr(clip, key).encode(errors="surrogateescape") for clip in self._clips]
            clips[key] = np.array(texts, h5py.string_dtype())
        clips["start"] = np.array([c.start for c in self._clips], float)
        clips["end"] = np.array([c.end for c in self._clips], float)
        clips["channel"] = np.array([c.channel or 0 for c in self._clips], np.int32)
        clips["duration"] = np.array(self._durations, float)
        clips["offset"] = np.array(self._offsets, np.int64)

    def _flush(self) -> None:
        for key in self._pending[0] if self._pending else ():
            dataset = self._file[key]
            dataset.resize(self._length, axis=0)
            dataset[self._written :] = np.concatenate([arrays[key] for arrays in self._pending])
        self._pending, self._written = [], self._length


@contextmanager
def writing(path: Path, name: str, tokenizer: Tokenizer, rate: float) -> Iterator[StreamWriter]:
    with creating(path, "stream") as file:
        file.attrs.update(
            tokenizer=name,
            settings=json.dumps(settings_of(tokenizer)),
            rate=float(rate),
            distance=tokenizer.distance,
            floor=tokenizer.floor,
        )
        writer = StreamWriter(file)
        yield writer
        writer.close()


class StreamFile:
    """An open stream file. It closes when the last reference to it goes."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.file = opened(path, "stream")
        self.rate = float(self.file.attrs["rate"])
        self.distance: Distance = self.file.attrs["distance"]
        self.floor = float(self.file.attrs["floor"])
        self.offsets: Ints = self.file["clips/offset"][:]
        """Clip k has the frames from offsets[k] to offsets[k + 1]."""
        self._dimensions = int(self.file.attrs.get("dimensions", 0))

    @cached_property
    def durations(self) -> Floats:
        return self.file["clips/duration"][:]

    @cached_property
    def clips(self) -> list[Clip]:
        table = self.file["clips"]
        columns = [
            table[key].asstr(errors="surrogateescape")[:] for key in ("name", "path", "speaker")
        ]
        columns += [table[key][:].tolist() for key in ("start", "end", "channel")]
        return [
            Clip(name, path, start, None if math.isnan(end) else end, channel or None, speaker)
            for name, path, speaker, start, end, channel in zip(*columns, strict=True)
        ]

    def require_clips(self, count: int) -> None:
        if len(self.offsets) - 1 != count:
            raise DamageError(f"{self.path}: damaged: it holds other recordings than it should")

    def frames(self, first: int | Ints, stop: int | Ints) -> Frames:
        """The frames from `first` up to `stop`, or from each of several up to its own."""
        indices = self._read("indices", first, stop) if "indices" in self._rows else None
        return Frames(self._read("values", first, stop), indices, self._dimensions)

    def silent(self, first: int | Ints, stop: int | Ints) -> Bools:
        return self._read("silent", first, stop)

    def _read(self, key: str, first: int | Ints, stop: int | Ints) -> NDArray[Any]:
        return self._rows[key].read(np.atleast_1d(first), np.atleast_1d(stop))

    @cached_property
    def _rows(self) -> dict[str, Rows]:
        return {k: Rows(self.file[k]) for k in ("values", "indices", "silent") if k in self.file}


def copy_clips(sources: Sequence[tuple[Path, int]], target: Path) -> None:
    """Write a stream file with the clips that have these numbers in other files."""
    with creating(target, "stream") as file:
        writer = StreamWriter(file)
        for path, own in groupby(sources, key=lambda source: source[0]):
            old, numbers = StreamFile(path), np.array([number for _, number in own])
            file.attrs.update(old.file.attrs)
            for neighbours in np.split(numbers, np.flatnonzero(np.diff(numbers) != 1) + 1):
                writer.copy(old, neighbours[0], neighbours[-1] + 1)
        writer.close()
