"""What an index knows of each recording, and the table that holds it."""

import math
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import msgspec
import numpy as np

from qbe_py.audio.clip import Clip
from qbe_py.errors import DamageError
from qbe_py.store.container import creating, opened
from qbe_py.store.recordings import ColumnReader

_TEXT_COLUMNS = ("name", "path", "speaker", "digest")
_NUMBER_COLUMNS = {
    "start": float,
    "end": float,
    "channel": np.int32,
    "duration": float,
    "size": np.int64,
    "modified_ns": np.int64,
    "mono": bool,
    "learned": bool,
}


class Stamp(NamedTuple):
    """What tells, without reading a file, that it has not been touched."""

    size: int
    modified_ns: int

    @classmethod
    def of(cls, path: str | Path) -> "Stamp":
        status = os.stat(path)  # noqa: PTH116 (speed)
        return cls(status.st_size, status.st_mtime_ns)


class Entry(msgspec.Struct, frozen=True):
    clip: Clip
    """Its path starts from the folder of recordings, or is absolute if it lies elsewhere."""
    duration: float
    size: int
    modified_ns: int
    digest: str = ""
    """The SHA-256 of the file. Empty if it has not been taken."""
    mono: bool = False
    """Whether the file is known to have one channel."""
    learned: bool = False
    """Whether the index's models could draw on it."""

    @property
    def stamp(self) -> Stamp:
        return Stamp(self.size, self.modified_ns)

    def with_clip(self, **changes: Any) -> "Entry":
        return msgspec.structs.replace(self, clip=msgspec.structs.replace(self.clip, **changes))

    def relative_to(self, root: Path) -> "Entry":
        """With a path that starts from `root`, if it lies there."""
        return self.with_clip(path=self.clip.path.removeprefix(f"{root}/"))

    def clip_in(self, root: Path) -> Clip:
        """The clip, with an absolute path."""
        return self.with_clip(path=os.path.join(root, self.clip.path)).clip  # noqa: PTH118 (speed)


def column_of(entries: Sequence[Entry], name: str) -> list[Any]:
    of_clip = name in Clip.__struct_fields__
    return [getattr(entry.clip if of_clip else entry, name) for entry in entries]


def entries_of(column: ColumnReader) -> list[Entry]:
    clips = map(Clip, *map(column, Clip.__struct_fields__))
    return list(map(Entry, clips, *map(column, Entry.__struct_fields__[1:])))


def write_table(path: Path, entries: Sequence[Entry], shards: Sequence[int]) -> None:
    """Write the entries, and the numbers of the shards that hold their streams."""
    with creating(path, "recordings") as file:
        file["shards"] = np.array(shards, np.int64)
        for name in _TEXT_COLUMNS:
            text = "\0".join(column_of(entries, name)).encode(errors="surrogateescape")
            file[name] = np.frombuffer(text, np.uint8)
        for name, kind in _NUMBER_COLUMNS.items():
            values = column_of(entries, name)
            file[name] = np.array([v or 0 for v in values] if name == "channel" else values, kind)


def open_table(path: Path) -> ColumnReader:
    """A function that reads one column of a table, or its `shards`."""
    return partial(_read_column, opened(path, "recordings"))


def _read_column(file: h5py.File, name: str) -> list[Any]:
    try:
        values = file[name][:]
    except (OSError, KeyError) as error:
        raise DamageError(f"{file.filename}: damaged: {error}") from None
    if name in _TEXT_COLUMNS:
        return values.tobytes().decode(errors="surrogateescape").split("\0")
    if name == "end":
        return [None if math.isnan(end) else end for end in values.tolist()]
    if name == "channel":
        return [channel or None for channel in values.tolist()]
    return values.tolist()
