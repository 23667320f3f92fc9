"""The work of an update that has not finished, kept so that the next one can go on from it."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from qbe_py.errors import DamageError
from qbe_py.index.catalog import DRAFT, write_json
from qbe_py.index.entries import Entry, entries_of, open_table, write_table
from qbe_py.index.recipe import Recipe


class Draft(msgspec.Struct, frozen=True):
    recipe: Recipe
    models: int
    """The number of the set of models that encodes its shards."""
    audio: str
    channel: int | None
    learned_from: list[str] = []
    """If those models are new, the paths of the recordings that they could draw on."""

    @classmethod
    def load(cls, folder: Path) -> "Draft | None":
        """The draft, if there is one that can be read."""
        with suppress(FileNotFoundError, ValueError):
            return msgspec.convert(json.loads((folder / DRAFT).read_bytes()), cls)
        return None

    def begin(self, folder: Path) -> None:
        """Take the place of any other draft."""
        for table in _tables(folder):
            table.unlink()
        write_json(folder / DRAFT, self)


def add_shard(folder: Path, shard: int, entries: Sequence[Entry]) -> None:
    """Note that a shard is finished. Their paths are absolute."""
    write_table((folder / DRAFT).with_name(f"{shard}.h5"), entries, [shard])


def has_shards(folder: Path) -> bool:
    return bool(_tables(folder))


def finished_shards(folder: Path) -> dict[int, list[Entry]]:
    shards = {}
    for table in _tables(folder):
        with suppress(DamageError):  # Its recordings are then encoded again.
            shards[int(table.stem)] = entries_of(open_table(table))
    return dict(sorted(shards.items()))


def _tables(folder: Path) -> list[Path]:
    return list((folder / DRAFT).parent.glob("[0-9]*.h5"))
