"""Looking at the recordings on disk, and reading no more of them than an update needs."""

import logging
import os
from collections.abc import Sequence
from enum import Enum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import check_channel, probe
from qbe_py.audio.discover import Found
from qbe_py.errors import InputError
from qbe_py.files import digest_of
from qbe_py.index.entries import Entry, Stamp
from qbe_py.index.progress import Progress
from qbe_py.parallel import ordered_map

log = logging.getLogger(__name__)


class Absence(Enum):
    """Why an indexed recording is not among those that were found."""

    DELETED = "deleted from a folder that is still there"
    OUT_OF_REACH = "out of reach, in a folder that is missing, empty or unreadable"
    NOT_GIVEN = "not in what was given"
    LEFT_BEHIND = "not in what was given, nor in the folder of recordings"


class Survey(NamedTuple):
    files: list[Entry]
    """Those that can be used. One that is like no known recording has no digest yet."""
    faults: dict[str, str]
    """The message for each file or folder that cannot, by its path."""
    absent: dict[str, Absence]
    """For each known recording that is not in what was given, by its path."""

    def with_untouched(self, known: Sequence[Entry]) -> "Survey":
        """With the known files that were not given, but are in the root just as they were.

        A repair or new models may then encode them again.
        """
        untouched: dict[tuple[str, float], Entry] = {}
        for entry in known:
            if self.absent.get(entry.clip.path) is Absence.NOT_GIVEN and _is_untouched(entry):
                untouched.setdefault((entry.clip.path, entry.clip.start), entry)
        return self._replace(files=[*self.files, *untouched.values()])


class Scope(NamedTuple):
    root: Path
    """The folder from which recordings are named."""
    given: Path
    """What the user named: that folder, or a folder or file in it."""

    @classmethod
    def of(cls, audio: Path, root: Path | None = None) -> "Scope":
        """Keeps the index's `root` if `audio` is a part of it."""
        given = Path(os.path.abspath(audio))  # noqa: PTH100 (a link's name is what the user knows)
        if root and given.is_relative_to(root):
            return cls(root, given)
        folder = given if given.is_dir() else given.parent
        if root and folder.resolve().is_relative_to(root.resolve()):
            # The same folder by another way, such as a link.
            if folder.resolve() == root.resolve():
                return cls(folder, given)
            inside = folder.resolve().relative_to(root.resolve())
            return cls(root, root / inside / given.relative_to(folder))
        return cls(folder, given)

    def named(self, found: Found, known: Sequence[Entry]) -> list[Clip]:
        """The clips that were found in what was given, with names that start from the root."""
        is_file = self.given.is_file()
        if is_file and (same := [e for e in known if e.clip.path == str(self.given)]):
            return [replace(found.clips[0], name=same[0].clip.name)]
        parts = (self.given.parent if is_file else self.given).relative_to(self.root).parts
        return [replace(clip, name="/".join([*parts, clip.name])) for clip in found.clips]


def survey(
    clips: Sequence[Clip], known: Sequence[Entry], scope: Scope, threads: int, progress: Progress
) -> Survey:
    """Compare the clips' files with the `known` entries. All paths are absolute."""
    reader = _Reader(known)
    files, faults, unread = {}, {}, []
    for clip in clips:
        if untouched := reader.untouched(clip):
            files[clip] = untouched
        else:
            unread.append(clip)
    for done, (clip, result) in enumerate(
        zip(unread, ordered_map(reader.read, unread, threads), strict=True)
    ):
        progress("Reading", done + 1, len(unread))
        if isinstance(result, Entry):
            files[clip] = result
        else:
            faults[clip.path] = result
    found, holds_files = {clip.path for clip in clips}, cache(_holds_files)

    def absence(path: str) -> Absence:
        file = Path(path)
        if os.path.lexists(path):
            return Absence.NOT_GIVEN if file.is_relative_to(scope.root) else Absence.LEFT_BEHIND
        if not holds_files(file.parent):
            return Absence.OUT_OF_REACH
        return Absence.DELETED if file.is_relative_to(scope.given) else Absence.LEFT_BEHIND

    absent = {e.clip.path: absence(e.clip.path) for e in known if e.clip.path not in found}
    return Survey([files[clip] for clip in clips if clip in files], faults, absent)


def _holds_files(folder: Path) -> bool:
    """An empty folder may be where a disk is mounted on other days."""
    try:
        with os.scandir(folder) as entries:
            readable = os.access(folder, os.X_OK)
            return readable and any(not entry.name.startswith(".") for entry in entries)
    except OSError:
        return False


def _is_untouched(entry: Entry) -> bool:
    """Whether the entry's digest still stands for its file."""
    try:
        return bool(entry.digest) and Stamp.of(entry.clip.path) == entry.stamp
    except OSError:
        return False


class _Reader:
    def __init__(self, known: Sequence[Entry]) -> None:
        self._by_place = {(entry.clip.path, entry.clip.channel): entry for entry in known}
        self._by_contents = {(entry.digest, entry.clip.channel): entry for entry in known}
        self._sizes = {entry.size for entry in known}

    def untouched(self, clip: Clip) -> Entry | None:
        """The entry of a file that has the size and date that it had."""
        entry = self._by_place.get((clip.path, clip.channel))
        return replace(entry, clip=clip) if entry and _is_untouched(entry) else None

    def read(self, clip: Clip) -> Entry | str:
        """The file's entry, or why it cannot be indexed."""
        try:
            stamp = Stamp.of(clip.path)
            digest = digest_of(clip.path) if stamp.size in self._sizes else ""
            if digest and (same := self._by_contents.get((digest, clip.channel))):
                return Entry(clip, same.duration, *stamp, digest, same.mono)
            info = probe(Path(clip.path))
            check_channel(clip, info.channels)
        except OSError as error:
            return f"{clip.path}: cannot be read: {error.strerror}"
        except InputError as error:
            return str(error)
        if info.warning:
            log.warning(info.warning)
        return Entry(clip, info.duration, *stamp, digest, mono=info.channels == 1)
