"""Spoken examples as people name them: files and spans, and the queries that they make."""

import logging
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from os.path import abspath, isfile
from pathlib import Path
from typing import Literal, NamedTuple
from unicodedata import normalize

from msgspec.structs import replace

from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.decode import probe
from qbe_py.audio.discover import find_recordings
from qbe_py.corpora.names import Names
from qbe_py.errors import InputError
from qbe_py.headings import TIMES

log = logging.getLogger(__name__)

SYNONYMS = {
    "term": ("word", "keyword", "label", "text", "annotation", "terms", "words", "query", "name"),
    "file": ("path", "file name", "file path", "audio", "audio file", "wav", "sound", "recording"),
    "query": ("query id", "id", "name"),
    **TIMES,
    "channel": ("chan",),
    "spelling": (),
    "mark": (),
    "score": (),
}
OVERRUN = 0.05
"""Seconds by which a span may pass the end of its file: decoders and editors round differently."""

_TIME = r"(?:\d+:){0,2}(?:\d+(?:[.,]\d*)?|\.\d+)"
_SPAN = re.compile(rf"(.+)@\s*({_TIME})\s*[-–]\s*({_TIME})")

Mark = Literal["", "right", "wrong"]


class Labelled(NamedTuple):
    """A row of a table, or an interval of a tier."""

    text: str
    """Empty in a row that has no label."""
    clip: Clip | None
    """None in a row that names no file."""
    where: str
    """The file and the line, or the label and the time, to begin a message with."""
    mark: Mark = ""
    tier: str | None = None
    """The name of an interval's tier."""
    spelling: str = ""
    """How a row's term is written, if not as its `text`."""


class Finder:
    """Turns a file's or a span's name into a clip: from a folder, or else from archives."""

    def __init__(self, folder: Path, archives: Sequence[Names], channel: int | None) -> None:
        self.folder, self.archives, self.channel = folder, archives, channel
        self.probe = cache(probe)
        self._folders_told: set[str] = set()

    def file(self, name: str, where: str) -> Clip | None:
        for spelling in (name, slashed := name.replace("\\", "/"), normalize("NFD", slashed)):
            path = self.folder / spelling
            if isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
                return find_recordings(path)[0]
        found = (archive.find(name, where) for archive in self.archives)
        return next(filter(None, found), None) or self._moved(slashed, where)

    def _moved(self, path: str, where: str) -> Clip | None:
        """The recording that was at `path`, before its folder moved or was renamed."""
        for archive in self.archives:
            found = archive.namesake([path], where)
            if found and (found.fits or found.shared > 1):
                folder = path.rpartition("/")[0]
                if not found.moved and folder not in self._folders_told:
                    self._folders_told.add(folder)
                    log.warning(
                        f"{where}: there is no {path}. {found.clip.path} is taken for it, and so "
                        "are the namesakes of other files of that folder"
                    )
                return found.clip
        return None

    def named(self, spec: str, where: str) -> Clip:
        """A file or `file@start-end`, not yet checked. A file that has such a name comes first."""
        span = _SPAN.fullmatch(spec)
        whole = not span or isfile(self.folder / spec) or any(spec in a for a in self.archives)  # noqa: PTH113
        if whole and (clip := self.file(spec, where)):
            return replace(clip, start=0.0, end=None)
        name = span[1] if span else spec
        if span and (clip := self.file(name, where)):
            start, end = _clock(span[2]), _clock(span[3])
            return replace(clip, name=f"{clip.name}@{span[2]}-{span[3]}", start=start, end=end)
        hint = " A span is written talk.wav@12.3-13.1." if "@" in name else ""
        folder = abspath(self.folder)  # noqa: PTH100
        raise InputError(f"{where}: no file or recording '{name}' (looked from {folder}).{hint}")

    def checked(self, clip: Clip, where: str, channel: int | None = None) -> Clip:
        """The clip on the channel that applies, if its file holds that span and channel."""
        check_order(clip, where)
        try:
            info = self.probe(Path(clip.path))
        except InputError as error:
            raise InputError(f"{where}: {error}" if clip.end else str(error)) from None
        if clip.start >= info.duration or (clip.end or 0) > info.duration + OVERRUN:
            raise InputError(
                f"{where}: {max(clip.start, clip.end or 0):g} s is past the end of {clip.path}, "
                f"which lasts {info.duration:g} s"
            )
        # A channel chosen for a stereo archive does not apply to a mono example.
        channel = channel or (self.channel or clip.channel if info.channels > 1 else None)
        if channel and channel > info.channels:
            raise InputError(f"{where}: {clip.path} has no channel {channel}")
        return replace(clip, channel=channel)


def check_order(clip: Clip, where: str) -> None:
    if clip.end is not None and clip.end <= clip.start:
        raise InputError(
            f"{where}: the end, {clip.end:g} s, is not after the start, {clip.start:g} s"
        )


def span_of(clip: Clip, start: float, end: float) -> Clip:
    return replace(clip, name=span_name(clip, start, end), start=start, end=end)


def span_name(clip: Clip, start: float, end: float) -> str:
    return f"{clip.name}@{round(start, 3)}-{round(end, 3)}"


def merge(
    rows: Iterable[Labelled], key: Callable[[str], str] = str, spelled: bool = False
) -> list[Query]:
    """One query a term, named as the term was first spelled.

    A query has a spelling if one of its rows has no clip, or with `spelled`.
    """
    terms: dict[str, list[Labelled]] = {}
    for row in rows:
        terms.setdefault(key(row.text), []).append(row)
    return [_query(same, spelled) for same in terms.values()]


def _query(rows: Sequence[Labelled], spelled: bool) -> Query:
    term = rows[0].text
    # A repeated clip counts once, and of two marks on it the later holds.
    latest = {(replace(r.clip, name=""), bool(r.mark)): (r.clip, r.mark) for r in rows if r.clip}

    def marked(wanted: Mark) -> tuple[Clip, ...]:
        return tuple(clip for clip, mark in latest.values() if mark == wanted)

    spelling = ""
    if spelled or not all(row.clip for row in rows):
        spelling = next((row.spelling for row in rows if row.spelling), term)
    return Query(term, marked(""), spelling, marked("right"), marked("wrong"))


def _clock(text: str) -> float:
    parts = reversed(text.replace(",", ".").split(":"))
    return sum(float(part) * 60**power for power, part in enumerate(parts))
