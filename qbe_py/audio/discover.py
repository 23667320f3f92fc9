"""Finding and naming the recordings in a folder."""

import logging
import os
import re
import stat
import unicodedata
from collections import Counter, deque
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from qbe_py.audio.clip import Clip
from qbe_py.errors import InputError

log = logging.getLogger(__name__)

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".qt", ".3gp", ".3g2", ".mkv", ".webm", ".avi", ".wmv", ".asf", ".flv"}
    | {".mts", ".m2ts", ".m2t", ".ts", ".mpg", ".mpeg", ".vob", ".mod", ".tod", ".dv", ".mxf"}
    | {".ogv", ".f4v", ".rm", ".rmvb"}
)
AUDIO_SUFFIXES = VIDEO_SUFFIXES | frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".au", ".snd", ".caf"}
    | {".sph", ".nist", ".voc", ".flac", ".wv", ".ape", ".tta", ".shn", ".mp3", ".mp2", ".mpga"}
    | {".ogg", ".oga", ".opus", ".spx", ".m4a", ".m4b", ".aac", ".ac3", ".eac3", ".wma", ".mka"}
    | {".weba", ".amr", ".awb", ".3ga", ".3gpp", ".gsm", ".qcp", ".dss", ".oma", ".aa3", ".ra"}
)
"""Of the files that are taken for recordings, in lower case."""
CLIPS_MARK = ".qbe-clips"
"""Marks a folder of exported hits, which are not further recordings of the folder above."""

_SYSTEM_FOLDERS = frozenset({"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "lost+found"})


class Found(NamedTuple):
    clips: list[Clip]
    """Sorted by name, with absolute paths."""
    unreadable: dict[str, str]
    """Why each folder could not be listed, by its path from the root. A dead link may be one."""
    passed_over: Counter[str]
    """How many other files there are, by extension in lower case. Hidden ones do not count."""


def discover(root: Path, channel: int | None = None) -> Found:
    """The audio files under a folder, or the one file, and what else was met on the way.

    A name is the stem with its subfolder (`a/b`). Files that would share one keep their extensions.
    """
    # Not `resolve`: a link's own name is the one that the user knows.
    root = Path(os.path.abspath(root))  # noqa: PTH100
    if root.is_file():
        return Found([Clip(_printable(root.stem), str(root), channel=channel)], {}, Counter())
    if not root.is_dir():
        raise InputError(f"{root}: no such file or folder")
    files, unreadable = _walk(root)
    suffixes = {file: _split(file)[1].lower() for file in sorted(files)}
    audio = [file for file, suffix in suffixes.items() if suffix in AUDIO_SUFFIXES]
    clips = [
        Clip(name, os.path.join(root, file), channel=channel)  # noqa: PTH118 (as in `_split`)
        for name, file in zip(_names(audio), audio, strict=True)
    ]
    others = Counter(suffix for suffix in suffixes.values() if suffix not in AUDIO_SUFFIXES)
    return Found(sorted(clips, key=lambda clip: clip.name), unreadable, others)


def find_recordings(root: Path, channel: int | None = None) -> list[Clip]:
    """The clips of `discover`, with a warning for each unreadable folder. None is an error."""
    found = discover(root, channel)
    for folder, cause in found.unreadable.items():
        log.warning(f"{root / folder}: cannot be read: {cause}")
    require_clips(found, root)
    return found.clips


def require_clips(found: Found, root: Path) -> None:
    """Raise if `root` was found to hold no recording, and say what it holds instead."""
    if not found.clips:
        others = f", only {by_extension(found.passed_over)}" if found.passed_over else ""
        raise InputError(f"{root}: holds no audio files (WAV, FLAC, MP3, M4A, video, ...){others}")


def by_extension(counts: Counter[str]) -> str:
    """Counts of files in words, the commonest first: `12 .eaf, 1 .pdf, 1 with no extension`."""
    return ", ".join(
        f"{count:,} {_printable(suffix) or 'with no extension'}"
        for suffix, count in counts.most_common()
    )


def _walk(root: Path) -> tuple[list[str], dict[str, str]]:
    """The files and the unreadable folders, as paths from `root`.

    Links to folders wait until last, so that real paths win.
    """
    files: list[str] = []
    unreadable = {}
    # A link to a folder above the root is a loop too.
    entered = set(root.resolve().parents)
    folders = deque([""])
    while folders:
        folder = folders.popleft()
        real = Path(os.path.realpath(root / folder))
        if real in entered:
            continue
        entered.add(real)
        try:
            entries = sorted(os.scandir(real), key=lambda entry: entry.name)
        except OSError as error:
            if not folder:
                raise
            unreadable[folder[:-1]] = error.strerror or str(error)
            continue
        if folder and any(entry.name == CLIPS_MARK for entry in entries):
            continue
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            if entry.is_dir(follow_symlinks=False):
                folders.appendleft(f"{folder}{entry.name}/")
            elif entry.is_symlink() and _may_link_a_folder(entry):
                folders.append(f"{folder}{entry.name}/")
            else:
                files.append(folder + entry.name)
    return files, unreadable


def _may_link_a_folder(link: os.DirEntry[str]) -> bool:
    """A dead link may be to a disk that is not plugged in, unless it is named as a recording."""
    try:
        return stat.S_ISDIR(link.stat().st_mode)
    except OSError:
        return _split(link.name)[1].lower() not in AUDIO_SUFFIXES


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
