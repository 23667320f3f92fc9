"""Where the index of a folder is kept when the user names no place for it."""

import hashlib
import json
import logging
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from qbe_py.errors import InputError
from qbe_py.files import cache_folder, digest_of, link_or_copy
from qbe_py.index import locks
from qbe_py.index.catalog import CATALOG, is_index
from qbe_py.index.entries import Entry, entries_of
from qbe_py.index.recipe import DEFAULT_SYSTEM, Choice
from qbe_py.index.state import load_state

log = logging.getLogger(__name__)


def cached_folder(audio: Path, choice: Choice, channel: int | None) -> tuple[Path, Choice]:
    """The folder that holds, or is to hold, the index of `audio`, and the choice with its system.

    Systems share indexes here, so an index's own system is whichever was last asked for.
    """
    system = choice.system_name or DEFAULT_SYSTEM
    if found := _existing(audio, system, choice, channel):
        return found, choice.of_system(system)
    is_plain = not choice.system_name and not choice.own_changes(system)
    if is_plain and (light := _existing(audio, "light", choice, channel)):
        log.info(
            f"{audio} has been indexed with the system light, so that index is used. "
            "--system neural encodes it again, and finds more"
        )
        return light, choice.of_system("light")
    return _folders(audio, system, choice, channel)[0], choice.of_system(system)


def _existing(audio: Path, system: str, choice: Choice, channel: int | None) -> Path | None:
    """The index of `audio`. If that is a folder that was moved or copied, it is made now."""
    folders = _folders(audio, system, choice, channel)
    if found := next(filter(is_index, folders), None):
        return found
    shared: dict[Path, int] = {}
    for catalog in cache_folder().glob(f"*/{CATALOG}") if audio.is_dir() else ():
        with suppress(InputError, OSError, ValueError, KeyError):
            old = Path(json.loads(catalog.read_bytes())["audio"])
            if catalog.parent in _folders(old, system, choice, channel):
                shared[catalog.parent] = _count_copied(catalog.parent, audio)
    if any(shared.values()):
        with suppress(locks.BusyError):
            _duplicate(max(shared, key=shared.__getitem__), folders[0])
            return folders[0]
    return None


def _folders(audio: Path, system: str, choice: Choice, channel: int | None) -> list[Path]:
    """Where such an index is put, and then where format 1 put it.

    Systems with the same streams share an index, whatever their search settings.
    """
    namesake, changes = choice.shipped_namesake(system), choice.own_changes(system)
    own = (choice.streams_of(system), changes) if changes or not namesake else None
    config = choice.config_path and choice.config_path.read_bytes()
    place = str(audio.resolve())
    keys = [(place, namesake, own, channel), (place, system, config, channel)]
    return [cache_folder() / hashlib.sha256(ascii(key).encode()).hexdigest()[:16] for key in keys]


def _count_copied(folder: Path, audio: Path) -> int:
    """How many of an index's recordings are in `audio`, or 0 if that is no copy of its folder.

    A copy has most of them, and lacks only those that the first folder lacks too.
    """
    if not (state := load_state(folder)):
        return 0
    shared, lacking = list[Entry](), list[Entry]()
    for entry in entries_of(state.column):
        file = audio / entry.clip.path
        is_there = file.is_relative_to(audio) and file.is_file()
        (shared if is_there and file.stat().st_size == entry.size else lacking).append(entry)
    if len(shared) <= len(lacking) or any((state.root / e.clip.path).exists() for e in lacking):
        return 0
    # A recorder gives the files of any two days the same names, and may give them the same sizes.
    return len(shared) if digest_of(audio / shared[0].clip.path) == shared[0].digest else 0


def _duplicate(folder: Path, target: Path) -> None:
    """The first stays, since its recordings may only be on a disk that is not plugged in."""
    with locks.writing(folder), TemporaryDirectory(dir=target.parent) as scratch:
        copy, hidden = Path(scratch, "index"), shutil.ignore_patterns(".*")
        shutil.copytree(folder, copy, ignore=hidden, copy_function=link_or_copy)
        copy.rename(target)
