"""Finding and naming the recordings in a folder."""

import os
import unicodedata
from collections import Counter
from pathlib import Path

from qbe_py.audio.clip import Clip
from qbe_py.errors import InputError

AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".au", ".caf", ".sph"}
    | {".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".m4b", ".aac", ".wma", ".amr"}
    | {".mp4", ".mov", ".3gp", ".webm", ".mka", ".mkv"}
)
"""In lower case."""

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
    """Paths relative to `root`. Each folder is entered once, by its real path if that is inside."""
    files: list[str] = []
    entered = set()
    folders: list[str] = [""]
    links: list[str] = []
    while folders or links:
        folder = folders.pop() if folders else links.pop(0)
        status = (root / folder).stat()
        if (status.st_dev, status.st_ino) in entered:
            continue
        entered.add((status.st_dev, status.st_ino))
        for entry in sorted(os.scandir(root / folder), key=lambda entry: entry.name):
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            if os.path.isdir(entry):  # noqa: PTH112
                (links if entry.is_symlink() else folders).append(f"{folder}{entry.name}/")
            elif f".{entry.name.rpartition('.')[2].lower()}" in AUDIO_SUFFIXES:
                files.append(folder + entry.name)
    return sorted(files)


def _names(files: list[str]) -> list[str]:
    names = [_printable(file.rpartition(".")[0]) for file in files]
    counts = Counter(names)
    return [_printable(f) if counts[n] > 1 else n for f, n in zip(files, names, strict=True)]


def _printable(name: str) -> str:
    return unicodedata.normalize("NFC", name)
