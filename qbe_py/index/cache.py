"""Where the index of a folder is kept when the user names no place for it."""

import hashlib
import json
import logging
from contextlib import suppress
from pathlib import Path

from qbe_py.errors import InputError
from qbe_py.files import cache_folder
from qbe_py.index.catalog import CATALOG, is_index
from qbe_py.index.entries import Stamp
from qbe_py.index.recipe import DEFAULT_SYSTEM, Choice
from qbe_py.index.state import load_state

_SAMPLE = 20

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
    """The index of `audio`, even if it was made before that folder was moved or renamed."""
    folders = _folders(audio, system, choice, channel)
    if found := next(filter(is_index, folders), None):
        return found
    for catalog in cache_folder().glob(f"*/{CATALOG}") if audio.is_dir() else ():
        with suppress(InputError, OSError, ValueError, KeyError):
            old = Path(json.loads(catalog.read_bytes())["audio"])
            is_alike = not old.exists() and catalog.parent in _folders(old, system, choice, channel)
            if is_alike and _has_moved_to(audio, catalog.parent):
                return catalog.parent.rename(folders[0])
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


def _has_moved_to(audio: Path, folder: Path) -> bool:
    """Whether most of an index's recordings are in `audio`, by their paths and sizes."""
    state = load_state(folder)
    files = list(zip(state.column("path"), state.column("size"), strict=True)) if state else []
    sample = [(audio / path, size) for path, size in files[:: max(1, len(files) // _SAMPLE)]]
    return 2 * sum(path.is_file() and Stamp.of(path).size == size for path, size in sample) > len(
        sample
    )
