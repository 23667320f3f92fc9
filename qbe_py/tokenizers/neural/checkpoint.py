"""Finding a pretrained encoder's files: in the user's folder, in a cache, or on the hub."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from qbe_py.errors import InputError
from qbe_py.files import replacing
from qbe_py.tokenizers.base import contents_digest
from qbe_py.tokenizers.neural import hub

CONFIG = "config.json"
_WEIGHTS = ("model.safetensors", "pytorch_model.bin")
_SHARD_LIST = ".index.json"

Finder = Callable[[str], Path | None]
"""Gives the checkpoint's file of a name, if it has one."""


class Files(NamedTuple):
    config: Path
    weights: list[Path]


class Checkpoint:
    """A Whisper or wav2vec2-family model. Nothing is read or fetched until it is needed.

    What qbe knows of a pinned release needs no file, so its graph runs without its checkpoint.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self._release = hub.PINNED.get(name)

    @cached_property
    def files(self) -> Files:
        """A copy already on disk comes first: it needs no network, and it built the index."""
        if self._release:
            config, weights = hub.pinned_files(self._release, CONFIG, _WEIGHTS[0])
            return Files(config, [weights])
        folder = Path(self.name)
        if folder.is_absolute() or folder.is_dir():
            found = _files(lambda name: folder / name if (folder / name).is_file() else None)
        else:
            found = _files(lambda name: hub.cached_file(self.name, name)) or _files(
                lambda name: hub.downloaded_file(self.name, name)
            )
        if not found:
            raise InputError(
                f"{self.name}: is no encoder: that needs {CONFIG}, and {' or '.join(_WEIGHTS)}"
            )
        return found

    @cached_property
    def config(self) -> dict[str, Any]:
        return _json(self.files.config)

    def is_whisper_in_safetensors(self) -> bool:
        """Whether it can be run without torch."""
        return bool(self._release) or (
            self.config.get("model_type") == "whisper"
            and self.files.weights[0].suffix == ".safetensors"
        )

    def check_depth(self, layer: int, depth: int) -> None:
        if layer > depth:
            raise InputError(f"{self.name}: has {depth} layers, so no layer {layer}")

    def digest(self) -> str:
        """The SHA-256 of the weights. It is kept on disk for as long as they are untouched."""
        if self._release:
            return self._release.sha256
        states = [(str(path), path.stat()) for path in self.files.weights]
        key = [(path, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for path, s in states]
        note = hub.cache_folder() / "digests" / hashlib.sha256(os.fsencode(repr(key))).hexdigest()
        if note.is_file():
            return note.read_text()
        digest = contents_digest(self.files.weights)
        with suppress(OSError), replacing(note) as scratch:  # The cache may be read-only.
            scratch.write_text(digest)
        return digest


def _files(find: Finder) -> Files | None:
    """The config and the weights, whole or in shards, in the order that transformers prefers."""
    config = find(CONFIG)
    if not config:
        return None
    for name in _WEIGHTS:
        if whole := find(name):
            return Files(config, [whole])
        if listing := find(name + _SHARD_LIST):
            shards = [find(shard) for shard in sorted(set(_json(listing)["weight_map"].values()))]
            return Files(config, list(filter(None, shards))) if all(shards) else None
    return None


def _json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: is not JSON: {error}") from None
