"""The streams that an index's folder has before an update, finished or in a draft."""

import logging
import os
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from qbe_py.errors import DamageError
from qbe_py.index.draft import Draft, finished_shards
from qbe_py.index.entries import Entry, entries_of
from qbe_py.index.shards import Shards, Stored, stored_in
from qbe_py.index.state import State, with_dates_of_copies

log = logging.getLogger(__name__)


class Holdings(NamedTuple):
    """Recordings whose streams are sound, with absolute paths."""

    indexed: list[Stored]
    drafted: list[Stored]
    """Those that an unfinished update encoded."""
    known: list[Entry]
    """The entries of both, and of the recordings whose streams are damaged."""


def read_holdings(shards: Shards, state: State | None, draft: Draft | None, root: Path) -> Holdings:
    """`root` is where the recordings are now."""
    indexed, drafted = list[Stored](), list[Stored]()
    if state:
        old_root = _by_way_of(root, state.root)
        entries = [_located(entry, old_root, root) for entry in entries_of(state.column)]
        indexed = stored_in(state.catalog.shards, with_dates_of_copies(entries, root))
    for shard, entries in finished_shards(shards.folder).items() if draft else ():
        drafted += stored_in({shard: len(entries)}, entries)
    shards.add([*indexed, *drafted])
    sound = {shard for shard in shards.sizes if _is_sound(shards, shard)}
    return Holdings(
        indexed=[stored for stored in indexed if stored.slot.shard in sound],
        drafted=[stored for stored in drafted if stored.slot.shard in sound],
        known=[entry for entry, _ in (*indexed, *drafted)],
    )


def _by_way_of(root: Path, folder: Path) -> Path:
    """The folder's path through `root` if it lies there, since links give it several."""
    if folder.is_relative_to(root) or not folder.resolve().is_relative_to(root.resolve()):
        return folder
    return root / folder.resolve().relative_to(root.resolve())


def _located(entry: Entry, old_root: Path, new_root: Path) -> Entry:
    """The entry with an absolute path, which follows the folder of recordings if it has moved."""
    old = entry.clip_in(old_root)
    # With a digest, a file that is in both places is found out to be a copy.
    if old_root == new_root or (entry.digest and os.path.lexists(old.path)):
        return replace(entry, clip=old)
    new = entry.clip_in(new_root)
    return replace(entry, clip=new if os.path.lexists(new.path) else old)


def _is_sound(shards: Shards, shard: int) -> bool:
    try:
        shards.check(shard)
    except DamageError as error:
        log.warning(f"{error}. Its recordings are indexed again, if they are there")
        return False
    return True
