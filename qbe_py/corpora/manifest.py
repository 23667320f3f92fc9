"""What every corpus reader returns."""

from pathlib import Path

import msgspec

from qbe_py.audio.clip import Clip, Query


class Manifest(msgspec.Struct, frozen=True):
    """All that a system may know of a split: its audio, and no label."""

    recordings: tuple[Clip, ...]
    queries: tuple[Query, ...] = ()

    def json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self))

    @classmethod
    def load(cls, path: Path) -> "Manifest":
        return msgspec.json.decode(path.read_bytes(), type=cls)
