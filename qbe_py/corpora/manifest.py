"""What every corpus reader returns."""

import json
from pathlib import Path

import msgspec

from qbe_py.audio.clip import Clip, Query


class Manifest(msgspec.Struct, frozen=True):
    """All that a system may know of a split: its audio, and no label."""

    recordings: tuple[Clip, ...]
    queries: tuple[Query, ...] = ()

    def json(self) -> bytes:
        # Unlike msgspec's, this encoder takes file names that are not valid UTF-8.
        return json.dumps(msgspec.to_builtins(self), indent=1).encode()

    @classmethod
    def load(cls, path: Path) -> "Manifest":
        return msgspec.convert(json.loads(path.read_bytes()), cls)
