"""Finding the recordings that an annotation file describes, and where its time lies in them."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from os.path import abspath, isfile
from pathlib import Path
from typing import NamedTuple

from qbe_py.annotations.labels import fold
from qbe_py.annotations.tiers import Annotations, Link
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import probe
from qbe_py.audio.discover import AUDIO_SUFFIXES, VIDEO_SUFFIXES, find_recordings
from qbe_py.corpora.names import Names
from qbe_py.errors import InputError

_SAME_LENGTH = 0.1
"""Seconds by which a grid and the sound that it was made for may differ."""


class Placed(NamedTuple):
    """A recording that is annotated."""

    clip: Clip
    offset: float = 0.0
    """The second of the recording at which the annotations' time is 0."""
    link: Link | None = None
    """The link that it answers, if it is not found by the annotation file's own name."""
    doubt: str = ""
    """For the user, if it only stands in for the file that was meant."""


class Media:
    """Looks for annotated recordings on disk, and then in an archive.

    With `archive_only`, a file on disk counts only as the archive's recording of that path.
    """

    def __init__(self, archive: Names, archive_only: bool = False) -> None:
        self._archive, self._archive_only = archive, archive_only
        self._listing = cache(_audio_in)

    def find(self, annotations: Annotations) -> list[Placed]:
        """The recordings that can be found, the surest first, and sound before video."""
        placed = self._linked(annotations) or self._named_alike(annotations)
        if annotations.domain:
            placed = [p._replace(offset=_grid_offset(annotations, p.clip)) for p in placed]
        return sorted(placed, key=lambda p: (bool(p.doubt), not (p.link is None or p.link.sound)))

    def _linked(self, annotations: Annotations) -> list[Placed]:
        """A recording answers one link only, so that none is read with another's offset."""
        placed: dict[str, Placed] = {}
        links = list(annotations.links)
        for search in (self._as_linked, self._same_file_name, self._same_stem):
            for link in list(links):
                try:
                    found = search(link, annotations.path)
                except InputError:
                    # Several namesakes in the archive matter only if nothing else is found.
                    if not placed:
                        raise
                    continue
                if found and found.clip.path not in placed:
                    placed[found.clip.path] = found._replace(offset=link.offset, link=link)
                    links.remove(link)
        return sorted(placed.values(), key=lambda p: annotations.links.index(p.link))

    def _as_linked(self, link: Link, source: Path) -> Placed | None:
        """Where the link points, or under that name beside the annotations, as ELAN looks."""
        names = {fold(path.name) for path in link.paths}
        near = [file for file in self._near(link.paths, source) if fold(file.name) in names]
        return self._on_disk([*link.paths, *near])

    def _same_file_name(self, link: Link, source: Path) -> Placed | None:
        found = self._in_archive(link.paths, source)
        same = found and Path(found.clip.path).suffix.lower() == link.paths[0].suffix.lower()
        return found if same else None

    def _same_stem(self, link: Link, source: Path) -> Placed | None:
        """The linked file in another format."""
        return self._by_stem(link.paths, source)

    def _named_alike(self, annotations: Annotations) -> list[Placed]:
        """The recording that has the annotation file's own name."""
        source, links = annotations.path, annotations.links
        found = self._by_stem([source.with_suffix(".wav")], source)
        if not found or not links:
            return [found] if found else []
        if len({link.offset for link in links}) > 1:
            return []
        doubt = _stands_in(source, links[0].paths[0], found.clip)
        return [Placed(found.clip, links[0].offset, doubt=doubt)]

    def _by_stem(self, paths: Sequence[Path], source: Path) -> Placed | None:
        return self._on_disk(self._near(paths, source)) or self._in_archive(paths, source)

    def _near(self, paths: Sequence[Path], source: Path) -> list[Path]:
        """Audio with the stem of one of the paths, in its folder or beside the annotations."""
        places = [(path.parent, path) for path in paths] + [(source.parent, p) for p in paths]
        return [
            f for folder, path in places for f in self._listing(folder).get(fold(path.stem), ())
        ]

    def _on_disk(self, paths: Sequence[Path]) -> Placed | None:
        for path in filter(isfile, paths):
            clip = find_recordings(path)[0]
            if known := self._archive.at(clip.path):
                return Placed(known)
            if not self._archive_only:
                return Placed(clip)
        return None

    def _in_archive(self, paths: Sequence[Path], source: Path) -> Placed | None:
        places = [*paths, source.parent / paths[0].name]
        found = self._archive.namesake([abspath(place) for place in places], source)  # noqa: PTH100
        if found is None:
            return None
        doubt = "" if found.moved else _stands_in(source, paths[0], found.clip)
        return Placed(found.clip, doubt=doubt)


def not_found(annotations: Annotations) -> InputError:
    path = annotations.path
    if annotations.links:
        wanted = " or ".join(f"'{link.paths[0].name}'" for link in annotations.links)
    else:
        wanted = f"audio named '{path.stem}'"
    return InputError(f"{path}: cannot find its recording. Put {wanted} beside it.")


def _stands_in(source: Path, wanted: Path, clip: Clip) -> str:
    return f"{source}: there is no '{wanted.stem}' where it should be, so {clip.path} stands in"


def _audio_in(folder: Path) -> dict[str, list[Path]]:
    """A folder's audio by stem, WAV first and video last: the WAV is what people annotate."""

    def preference(file: Path) -> tuple[bool, bool, str]:
        return file.suffix.lower() != ".wav", file.suffix.lower() in VIDEO_SUFFIXES, file.name

    by_stem: dict[str, list[Path]] = {}
    with suppress(OSError):
        for file in sorted(folder.iterdir(), key=preference):
            if file.suffix.lower() in AUDIO_SUFFIXES:
                by_stem.setdefault(fold(file.stem), []).append(file)
    return by_stem


def _grid_offset(annotations: Annotations, clip: Clip) -> float:
    """Tell a grid of a whole recording from one that was cut out with its sound.

    Praat can keep the times of a part that it extracts. The grid then starts at 3 s, say, but a
    sound file always starts at 0.
    """
    start, end = annotations.domain or (0.0, 0.0)
    if start == 0 or not isfile(clip.path):  # noqa: PTH113
        return 0.0
    duration = probe(Path(clip.path)).duration
    if abs(duration - (end - start)) < min(_SAME_LENGTH, abs(duration - end)):
        return -start
    if start > 0 and end - duration > max(_SAME_LENGTH, start / 2):
        raise InputError(
            f"{annotations.path}: runs from {start:g} to {end:g} s, which is neither within "
            f"{clip.path} nor as long as it ({duration:g} s). Shift the grid's times in Praat."
        )
    return 0.0
