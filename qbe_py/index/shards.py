"""The shards of an index: writing them, committing a state made of them, and deleting the rest."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from qbe_py.errors import InputError
from qbe_py.files import PARTIAL
from qbe_py.index.catalog import DRAFT, FORMAT_VERSION, Catalog, stream_paths, table_path
from qbe_py.index.entries import Entry, open_table, write_table
from qbe_py.index.locks import is_pinned
from qbe_py.store.streams import StreamFile, copy_clips

_NUMBERED = ("streams/*/*.h5", "coarse/*.h5", "recordings/*.h5", "models/*")


class Slot(NamedTuple):
    """Where a recording's streams are."""

    shard: int
    position: int


class Stored(NamedTuple):
    entry: Entry
    slot: Slot


def stored_in(sizes: Mapping[int, int], entries: Iterable[Entry]) -> list[Stored]:
    """Pair a table's entries with the slots of shards of these sizes."""
    slots = (Slot(shard, position) for shard, size in sizes.items() for position in range(size))
    return [Stored(*pair) for pair in zip(entries, slots, strict=True)]


class Shards:
    """The files of an index that this process alone is writing."""

    def __init__(self, folder: Path, streams: Sequence[str]) -> None:
        self.folder, self.streams = folder, streams
        self.sizes: dict[int, int] = {}
        """How many recordings each shard holds."""
        stems = [path.stem for pattern in _NUMBERED for path in folder.glob(pattern)]
        self._last_number = max((int(stem) for stem in stems if stem.isdecimal()), default=-1)

    def new_number(self) -> int:
        """A number for a shard, a table or a set of models, that none has had."""
        self._last_number += 1
        return self._last_number

    def add(self, recordings: Iterable[Stored]) -> None:
        """Take note of whole shards. After a kill, one may be both finished and in the draft."""
        self.sizes |= Counter(slot.shard for slot in {slot for _, slot in recordings})
        self._last_number = max([self._last_number, *self.sizes])

    def paths(self, shard: int) -> dict[str, Path]:
        return stream_paths(self.folder, self.streams, shard)

    def check(self, shard: int) -> None:
        """Raise DamageError if a shard's files are missing or cut short."""
        for path in self.paths(shard).values():
            StreamFile(path).require_clips(self.sizes[shard])

    def copied(self, recordings: Sequence[Stored]) -> list[Stored]:
        """The same recordings, together in a new shard."""
        shard = self.new_number()
        for name, target in self.paths(shard).items():
            sources = {number: self.paths(number)[name] for number in by_shard(recordings)}
            copy_clips([(sources[slot.shard], slot.position) for _, slot in recordings], target)
        return stored_in({shard: len(recordings)}, (entry for entry, _ in recordings))

    def tidied(self, recordings: Iterable[Stored]) -> list[Stored]:
        """The recordings in shards that hold just them. Any other shard is written anew."""
        tidy = []
        for shard, own in sorted(by_shard(recordings).items()):
            own.sort(key=lambda stored: stored.slot)
            is_whole = [slot.position for _, slot in own] == list(range(self.sizes[shard]))
            tidy += own if is_whole else self.copied(own)
        return tidy

    def commit(self, catalog: Catalog, recordings: Sequence[Stored]) -> Catalog:
        """Make the recordings, which are tidy, the index's finished state."""
        sizes = {shard: len(own) for shard, own in by_shard(recordings).items()}
        table = self.new_number()
        write_table(table_path(self.folder, table), [e for e, _ in recordings], list(sizes))
        catalog = replace(catalog, shards=sizes, table=table, format_version=FORMAT_VERSION)
        catalog.save(self.folder)
        return catalog

    def sweep(self, catalog: Catalog) -> None:
        """Delete the draft, and all that neither the finished state nor an open Index needs."""
        folder, needed = self.folder, set(catalog.shards)
        shutil.rmtree((folder / DRAFT).parent, ignore_errors=True)
        if is_pinned(folder):  # By a reader of format 1, which has no table to say what it needs.
            return
        for table in folder.glob("recordings/[0-9]*.h5"):
            if is_pinned(table):
                with suppress(InputError):
                    needed.update(open_table(table)("shards"))
            elif table.stem != str(catalog.table):
                table.unlink()
        names = {f"{shard}.h5" for shard in needed}
        files = (*folder.glob("streams/*/[0-9]*.h5"), *folder.glob("coarse/[0-9]*.h5"))
        unwanted = [path for path in files if path.name not in names]
        unwanted += folder.rglob(f".*{PARTIAL}")
        unwanted += folder.glob("models/*.h5") if catalog.models else ()
        for path in unwanted:
            path.unlink(missing_ok=True)
        for models in folder.glob("models/[0-9]*/"):
            if models.name.isdecimal() and int(models.name) != catalog.models:
                shutil.rmtree(models)


def by_shard(recordings: Iterable[Stored]) -> dict[int, list[Stored]]:
    groups = defaultdict(list)
    for stored in recordings:
        groups[stored.slot.shard].append(stored)
    return groups
