"""Matching the names in label files and tables to recordings."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, Protocol, runtime_checkable

from qbe_py.annotations.labels import fold
from qbe_py.audio.clip import Clip
from qbe_py.audio.discover import AUDIO_SUFFIXES
from qbe_py.errors import InputError


class Namesake(NamedTuple):
    """A recording that has the name of a file that is not where it was said to be."""

    clip: Clip
    shared: int
    """How many parts the two paths end with alike: 1 is the name alone, 2 its folder too."""

    @property
    def fits(self) -> bool:
        """Whether the old path ends with the recording's whole name, subfolders included."""
        return self.shared > self.clip.name.count("/")

    @property
    def moved(self) -> bool:
        """Whether it is plainly the same file, in a folder that has moved."""
        return self.fits and self.shared > 1


class _Path(NamedTuple):
    """In the form in which paths are compared."""

    parts: tuple[str, ...]
    """The folders and the stem."""
    suffix: str

    @classmethod
    def of(cls, path: str) -> "_Path":
        *folders, name = fold(path.replace("\\", "/")).split("/")
        stem = _stem(name)
        folders = [folder for folder in folders if folder not in ("", ".")]
        return cls((*folders, stem), name[len(stem) :])

    def shared(self, other: "_Path") -> int:
        pairs = zip(reversed(self.parts), reversed(other.parts), strict=False)
        return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))


@runtime_checkable
class _Columns(Protocol):
    """An index's recordings, which can give every path without making a clip of each."""

    def column(self, name: str) -> Sequence[str]: ...


class Names:
    """Finds a clip by its name, or by the end of its path in any case, less the extension.

    An archive may have hundreds of thousands, so a mapping is looked through only when need be.
    """

    def __init__(self, clips: Iterable[Clip] | Mapping[str, Clip]) -> None:
        self._exact = clips if isinstance(clips, Mapping) else {clip.name: clip for clip in clips}

    def __contains__(self, name: str) -> bool:
        return name in self._exact

    def find(self, name: str, where: str | Path) -> Clip | None:
        """Raises, citing `where`, if the name fits several files."""
        if name in self._exact:
            return self._exact[name]
        path = _Path.of(name)
        nearest = [found for found in self._nearest([path]) if found.shared == len(path.parts)]
        return _only(nearest, name, where).clip if nearest else None

    def at(self, path: str) -> Clip | None:
        """The recording that is the file at this path."""
        for clip in self._candidates(_Path.of(path)):
            with suppress(OSError):
                if clip.path == path or Path(clip.path).samefile(path):
                    return clip
        return None

    def namesake(self, places: Sequence[str], where: str | Path) -> Namesake | None:
        """The recording whose path ends most as one of a file's old `places` does.

        `day2/talk` is never taken for `day1/talk.wav` in an archive that has both folders.
        Raises if several are as near.
        """
        paths = [_Path.of(place) for place in places]
        nearest = self._nearest(paths)
        nearest = [found for found in nearest if found.fits] or nearest
        if not nearest:
            return None
        # The folder at which each old path parts from the namesake's.
        differing = {folder for path in paths for folder in path.parts[: -nearest[0].shared][-1:]}
        elsewhere = (differing & self._folders) - set(_Path.of(nearest[0].clip.name).parts)
        if elsewhere and not nearest[0].moved:
            return None
        return _only(nearest, places[0], where)

    def fitting(self, places: Sequence[str]) -> Clip | None:
        """The recording with whose whole name one of the `places` ends."""
        nearest = self._nearest([_Path.of(place) for place in places])
        return next((found.clip for found in nearest if found.fits), None)

    def _nearest(self, paths: Sequence[_Path]) -> list[Namesake]:
        """The recordings that share most with a path. Its own extension settles a tie."""
        candidates = []
        for path in paths:
            for clip in self._candidates(path):
                own = _Path.of(_known_part(clip))
                if shared := own.shared(path):
                    candidates.append(((shared, own.suffix == path.suffix), clip))
        best = max((likeness for likeness, _ in candidates), default=(0, False))
        clips = dict.fromkeys(clip for likeness, clip in candidates if likeness == best)
        return [Namesake(clip, best[0]) for clip in clips]

    def _candidates(self, path: _Path) -> list[Clip]:
        """The recordings whose file has the path's stem, before any extension or none."""
        stem = path.parts[-1]
        keys = dict.fromkeys([stem, stem.rpartition(".")[0] or stem])
        return [self._exact[name] for key in keys for name in self._by_stem.get(key, ())]

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        clips = self._exact
        paths = (
            clips.column("path")
            if isinstance(clips, _Columns)
            else (c.path for c in clips.values())
        )
        by_stem = defaultdict(list)
        for name, path in zip(clips, paths, strict=True):
            file = path.rpartition("/")[2]
            stem = file.rpartition(".")[0] or file
            by_stem[stem.lower() if stem.isascii() and " " not in stem else fold(stem)].append(name)
        return by_stem

    @cached_property
    def _folders(self) -> set[str]:
        """The names of the archive's subfolders."""
        folders = {name.rpartition("/")[0] for name in self._exact}
        return {part for folder in folders for part in fold(folder).split("/") if part}


def _stem(name: str) -> str:
    """A file's name, less any extension of audio."""
    stem, dot, extension = name.rpartition(".")
    return stem if stem and dot + extension.lower() in AUDIO_SUFFIXES else name


def _known_part(clip: Clip) -> str:
    """A clip's path, less an unknown extension, which a file that was given by itself may have."""
    path = clip.path.replace("\\", "/")
    name = path.rpartition("/")[2]
    unknown = "." in name and "." not in clip.name and _stem(name) == name
    return path.rpartition(".")[0] if unknown else path


def _only(found: Sequence[Namesake], name: str, where: str | Path) -> Namesake:
    if len(found) > 1:
        raise InputError(f"{where}: '{name}' may be {found[0].clip.path} or {found[1].clip.path}")
    return found[0]
