"""Finding and naming the recordings in a folder."""

import os
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Iterable
from pathlib import Path

from qbe_py.audio.clip import Clip
from qbe_py.errors import InputError

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".au", ".caf", ".sph"}
    | {".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".m4b", ".aac", ".wma", ".amr"}
    | {".mp4", ".mov", ".3gp", ".webm", ".mka", ".mkv"}
)
"""In lower case."""
CLIPS_MARK = ".qbe-clips"
"""Marks a folder of exported hits, which are not further recordings of the folder above."""

_SYSTEM_FOLDERS = frozenset({"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found"})


def find_recordings(root: Path, channel: int | None = None) -> list[Clip]:
    """The audio files under a folder, or the one file, sorted by name, with absolute paths.

    A name is the stem with its subfolder (`a/b`). Files that would share one keep their extensions.
    """
    # Not `resolve`: a link's own name is the one that the user knows.
    root = Path(os.path.abspath(root))  # noqa: PTH100
    if root.is_file():
        return [Clip(_printable(root.stem), str(root), channel=channel)]
    if not root.is_dir():
        raise InputError(f"{root}: no such file or folder")
    files = _audio_files(root)
    if not files:
        raise InputError(f"{root}: holds no audio files (WAV, FLAC, MP3, Ogg, M4A, SPHERE, ...)")
    clips = [
        Clip(name, str(root / file), channel=channel)
        for name, file in zip(_names(files), files, strict=True)
    ]
    return sorted(clips, key=lambda clip: clip.name)


def _audio_files(root: Path) -> list[str]:
    """Paths relative to `root`. Links to folders wait until last, so that real paths win."""
    files: list[str] = []
    # A link to a folder above the root is a loop too.
    entered = set(root.resolve().parents)
    folders = deque([""])
    while folders:
        folder = folders.popleft()
        real = (root / folder).resolve()
        if real in entered:
            continue
        entered.add(real)
        try:
            entries = sorted(os.scandir(real), key=lambda entry: entry.name)
        except PermissionError:
            if not folder:
                raise
            # Reading it will name it and the cause, and the other recordings still go ahead.
            files.append(folder[:-1])
            continue
        if folder and any(entry.name == CLIPS_MARK for entry in entries):
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.appendleft(f"{folder}{entry.name}/")
            elif entry.is_symlink() and Path(entry).is_dir():
                folders.append(f"{folder}{entry.name}/")
            elif _split(entry.name)[1].lower() in AUDIO_SUFFIXES:
                files.append(folder + entry.name)
    return sorted(files)


def _split(file: str) -> tuple[str, str]:
    return os.path.splitext(file)  # noqa: PTH122 (pathlib would take most of the time of a listing)


def _names(files: list[str]) -> list[str]:
    stems = [_printable(_split(file)[0]) for file in files]
    counts = Counter(stems)
    return distinct(
        _printable(file) if counts[stem] > 1 else stem
        for file, stem in zip(files, stems, strict=True)
    )


def distinct(names: Iterable[str], key: Callable[[str], str] = str) -> list[str]:
    """The names, with `~2`, `~3` and so on after any whose key an earlier one has."""
    taken: Counter[str] = Counter()
    result = []
    for name in names:
        free = name
        while taken[key(free)]:
            taken[key(name)] += 1
            free = f"{name}~{taken[key(name)]}"
        taken[key(free)] = 1
        result.append(free)
    return result


def _printable(name: str) -> str:
    """Composed, as people type it, and with nothing that would break a line of a table."""
    text = os.fsencode(name).decode(errors="backslashreplace")
    return re.sub(r"[\x00-\x1f]", " ", unicodedata.normalize("NFC", text))
