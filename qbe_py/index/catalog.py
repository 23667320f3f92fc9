"""index.json, which names the files of an index's finished state (see docs/artifacts.md).

No other file ever changes, and none counts until this one names it. So replacing this file moves
the index from one state to the next in a single step.
"""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import msgspec

from qbe_py.files import replacing
from qbe_py.index.recipe import Recipe
from qbe_py.tokenizers.graph import Graph

CATALOG = "index.json"
DRAFT = "draft/qbe-draft.json"
FORMAT_VERSION = 2
_SAMPLE = 20


class Catalog(msgspec.Struct, frozen=True):
    recipe: Recipe
    audio: str
    """The folder of recordings."""
    audio_from_index: str
    """The same folder, for when it has moved together with the index."""
    channel: int | None = None
    shards: dict[int, int] = {}
    """How many recordings each shard holds. The table lists them in this order."""
    table: int | None = None
    """The number of the table of recordings. Format 1 has none."""
    models: int = 0
    """The number of the set of models."""
    keeps_models: bool = False
    """Whether the models stay whatever the recordings become, as the workflow's do."""
    format_version: int = FORMAT_VERSION

    def save(self, folder: Path) -> None:
        write_json(folder / CATALOG, self)

    def audio_root(self, folder: Path, paths: Sequence[str]) -> Path:
        """Where the recordings at `paths` were, unless they are now only found beside the index."""
        roots = [Path(self.audio), (folder.resolve() / self.audio_from_index).resolve()]
        sample = paths[:: max(1, len(paths) // _SAMPLE)]
        return max(roots, key=lambda root: sum(os.path.exists(root / p) for p in sample))  # noqa: PTH110 (it never raises)


def is_index(folder: Path) -> bool:
    """Whether a folder is qbe's. One with recordings may have an index.json of the user's own."""
    if (folder / DRAFT).is_file():
        return True
    if not (folder / CATALOG).is_file():
        return False
    with (folder / CATALOG).open("rb") as file:
        has_our_fields = b'"system_name"' in file.read(100)
    return has_our_fields or any(folder.glob("streams/*/[0-9]*.h5"))


def seen_from(folder: Path, root: Path) -> str:
    return os.path.relpath(root.resolve(), folder.resolve())


def table_path(folder: Path, number: int) -> Path:
    return folder / f"recordings/{number}.h5"


def stream_paths(folder: Path, streams: Iterable[str], shard: int) -> dict[str, Path]:
    return {name: folder / f"streams/{name}/{shard}.h5" for name in streams}


def coarse_path(folder: Path, shard: int) -> Path:
    return folder / f"coarse/{shard}.h5"


def model_paths(folder: Path, graph: Graph, number: int) -> dict[str, Path]:
    place = folder / "models" / str(number or "")
    return {name: place / f"{name}.h5" for name, tokenizer in graph.items() if tokenizer.learns}


def write_json(path: Path, value: Any) -> None:
    # Unlike msgspec's, this encoder takes file names that are not valid UTF-8.
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(msgspec.to_builtins(value)))
