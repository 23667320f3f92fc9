"""index.json: what an index holds. A shard or a model counts only once this file lists it."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import msgspec

from qbe_py.audio.clip import Clip
from qbe_py.errors import InputError
from qbe_py.files import replacing
from qbe_py.search.system import System
from qbe_py.store.container import FORMAT_VERSION
from qbe_py.tokenizers.graph import Graph, parse_graph, settings_of

CATALOG = "index.json"


class Entry(msgspec.Struct, frozen=True):
    clip: Clip
    """Its path is relative to the catalog's `audio`."""
    duration: float
    size: int
    modified_ns: int
    digest: str = ""

    @classmethod
    def of(cls, clip: Clip, duration: float, root: Path, digest: bool = True) -> "Entry":
        path = Path(clip.path)
        status = path.stat()
        relative = msgspec.structs.replace(clip, path=os.path.relpath(path, root))
        return cls(
            relative,
            duration,
            status.st_size,
            status.st_mtime_ns,
            digest_of(path) if digest else "",
        )


class Catalog(msgspec.Struct):
    format_version: int
    system_name: str
    system: System
    tokenizers: dict[str, dict[str, Any]]
    versions: dict[str, int]
    """Of each tokenizer's code. Queries must be encoded as the recordings were."""
    audio: str = ""
    audio_from_index: str = ""
    """The same folder, for when it has moved together with the index."""
    channel: int | None = None
    shards: dict[int, list[Entry]] = {}
    next_shard: int = 0
    trained: bool = False
    learned_from: list[str] | None = []
    """The recordings that the models could draw on. None keeps the models whatever changes."""
    complete: bool = False

    @classmethod
    def new(cls, name: str, system: System, graph: Graph) -> "Catalog":
        settings = {key: settings_of(tokenizer) for key, tokenizer in graph.items()}
        return cls(FORMAT_VERSION, name, system, settings, {k: t.version for k, t in graph.items()})

    @classmethod
    def load(cls, folder: Path) -> "Catalog":
        path = folder / CATALOG
        if not path.is_file():
            raise InputError(f"{folder}: not an index: it has no {CATALOG}")
        try:
            # Unlike msgspec's, this parser takes file names that are not valid UTF-8.
            fields = json.loads(path.read_bytes())
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder}: written by a newer qbe. Upgrade qbe to read it")
            catalog = msgspec.convert(fields, cls, str_keys=True)
            if any(t.version != catalog.versions[k] for k, t in catalog.graph().items()):
                raise InputError(f"{folder}: its tokenizers are of another version of qbe")
            return catalog
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{path}: damaged, or not qbe's ({error}). Index the recordings into a new folder"
            ) from None

    def save(self, folder: Path) -> None:
        with replacing(folder / CATALOG) as scratch:
            scratch.write_text(json.dumps(msgspec.to_builtins(self)))

    def graph(self) -> Graph:
        return parse_graph(self.tokenizers)

    def entries(self) -> list[Entry]:
        return [entry for entries in self.shards.values() for entry in entries]

    def locate(self, folder: Path, root: Path) -> None:
        self.audio, self.audio_from_index = (
            str(root),
            os.path.relpath(root.resolve(), folder.resolve()),
        )

    def audio_root(self, folder: Path) -> Path:
        """Where the recordings were, unless they are now only found beside the index."""
        roots = [Path(self.audio), (folder.resolve() / self.audio_from_index).resolve()]
        sample = [entry.clip.path for entry in self.entries()[:20]]
        return max(roots, key=lambda root: sum((root / path).exists() for path in sample))

    def stream_paths(self, folder: Path, shard: int) -> dict[str, Path]:
        return {name: folder / f"streams/{name}/{shard}.h5" for name in self.system.streams}

    def model_paths(self, folder: Path) -> dict[str, Path]:
        return {name: folder / f"models/{name}.h5" for name, t in self.graph().items() if t.learns}


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
