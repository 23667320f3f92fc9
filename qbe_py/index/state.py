"""Reading an index's last finished state, in any released format."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from qbe_py.errors import DamageError, InputError
from qbe_py.files import cache_folder
from qbe_py.index.catalog import CATALOG, FORMAT_VERSION, Catalog, table_path
from qbe_py.index.entries import Entry, Stamp, column_of, entries_of, open_table
from qbe_py.index.locks import Pin
from qbe_py.index.recipe import Recipe
from qbe_py.index.shards import Stored, stored_in
from qbe_py.store.recordings import ColumnReader

log = logging.getLogger(__name__)


class State(NamedTuple):
    catalog: Catalog
    column: ColumnReader
    """Reads a column of the table of recordings."""
    root: Path
    """The folder of recordings."""
    pin: Pin
    """Until it is released or forgotten, no update deletes this state's streams."""
    complete: bool = True
    """Format 1 saved the states that an update passed through."""

    def holds(self, catalog: Catalog, recordings: Sequence[Stored]) -> bool:
        """Whether committing these would change nothing."""
        own = self.catalog
        is_same = own == replace(catalog, shards=own.shards, table=own.table)
        return is_same and recordings == stored_in(own.shards, entries_of(self.column))


def load_state(folder: Path) -> State | None:
    """The state that index.json names, or None if no recording has been indexed yet."""
    while text := _catalog_text(folder):
        try:
            state = _parsed(text, folder)
        except InputError:
            if _catalog_text(folder) == text:
                raise
        else:
            if _catalog_text(folder) == text:
                return state
        # An update has just finished, and may have deleted the state before it was pinned.
    return None


def with_dates_of_copies(entries: list[Entry], root: Path) -> list[Entry]:
    """The entries with their files' present dates, if they lack digests and all dates are new.

    In format 1 the workflow took no digests. Copying its recordings gives every one a new date,
    whereas editing gives that to a few.
    """
    dates = {}
    for entry in (entry for entry in entries if not entry.digest):
        with suppress(OSError):
            stamp = Stamp.of(root / entry.clip.path)
            if stamp == entry.stamp:
                return entries
            if stamp.size == entry.size:
                dates[entry] = stamp.modified_ns
    if not dates or any(entry.digest for entry in entries):
        return entries
    log.warning(
        f"{len(dates):,} recording(s) in {root} have new dates and the same sizes, so they are "
        "taken for copies of those that were indexed. After `qbe index`, their contents will tell"
    )
    return [replace(entry, modified_ns=dates.get(entry, entry.modified_ns)) for entry in entries]


def _catalog_text(folder: Path) -> bytes | None:
    path = folder / CATALOG
    return (path.read_bytes() or b" ") if path.is_file() else None


def _parsed(text: bytes, folder: Path) -> State | None:
    with _as_damage(folder):
        # Unlike msgspec's, this parser takes file names that are not valid UTF-8.
        fields = json.loads(text)
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder}: written by a newer qbe. Upgrade qbe to read it")
        if fields["format_version"] == 1:
            return _from_format_1(fields, folder)
        catalog = msgspec.convert(fields, Catalog, str_keys=True)
        table = table_path(folder, fields["table"])
    pin = Pin(table)
    try:
        column = cache(open_table(table))
    except DamageError as error:
        raise InputError(f"{error}. {_advice(folder)}") from None
    return State(catalog, column, catalog.audio_root(folder, column("path")), pin)


def _from_format_1(fields: dict[str, Any], folder: Path) -> State | None:
    """Format 1 kept the table of recordings in index.json."""
    shards = msgspec.convert(fields["shards"], dict[int, list[Entry]], str_keys=True)
    if not shards:
        return None
    learned = set(fields["learned_from"] or ())
    entries = [replace(e, learned=e.clip.path in learned) for own in shards.values() for e in own]
    catalog = Catalog(
        msgspec.convert(fields, Recipe),
        fields["audio"],
        fields["audio_from_index"],
        fields["channel"],
        {number: len(own) for number, own in shards.items()},
        keeps_models=fields["learned_from"] is None,
        format_version=1,
    )
    root = catalog.audio_root(folder, column_of(entries, "path"))
    column = cache(partial(column_of, with_dates_of_copies(entries, root)))
    return State(catalog, column, root, Pin(folder), fields["complete"])


@contextmanager
def _as_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{folder / CATALOG}: damaged, or not qbe's ({error}). {_advice(folder)}"
        ) from None


def _advice(folder: Path) -> str:
    if folder.parent == cache_folder():
        return f"Delete {folder}, and the recordings will be indexed again"
    return "Index the recordings into a new folder"
