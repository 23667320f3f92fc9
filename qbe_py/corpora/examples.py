"""Spoken examples as people name them: files, spans, and tables of either."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from os.path import abspath, isfile
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import polars as pl
from msgspec.structs import replace

from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.decode import probe
from qbe_py.audio.discover import find_recordings
from qbe_py.corpora.names import Names
from qbe_py.corpora.split import child
from qbe_py.errors import InputError
from qbe_py.tables import numbers, read_table, refuse, seconds, unguarded

SYNONYMS = {
    "term": ("word", "keyword", "label", "text", "annotation", "query", "name"),
    "file": ("path", "file name", "file path", "audio", "audio file", "wav", "sound", "recording"),
    "query": ("query id", "id", "name"),
    "start": ("start time", "begin", "begin time", "onset", "from", "tmin", "xmin", "tbeg"),
    "end": ("end time", "stop", "stop time", "offset", "to", "tmax", "xmax", "tend"),
    "duration": ("dur",),
    "channel": ("chan",),
}
OVERRUN = 0.05
"""Seconds by which a span may pass the end of its file: decoders and editors round differently."""

_TIME = r"(?:\d+:){0,2}(?:\d+(?:[.,]\d*)?|\.\d+)"
_SPAN = re.compile(rf"(.+)@\s*({_TIME})\s*[-–]\s*({_TIME})")


class Example(NamedTuple):
    term: str
    clip: Clip


class Finder:
    """Turns a file's or a span's name into a clip: from a folder, or else from an archive."""

    def __init__(self, folder: Path, archive: Names, channel: int | None) -> None:
        self.folder, self.archive, self.channel = folder, archive, channel

    def file(self, name: str, where: str) -> Clip | None:
        for spelling in (name, slashed := name.replace("\\", "/"), normalize("NFD", slashed)):
            path = self.folder / spelling
            if isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
                return find_recordings(path)[0]
        return self.archive.find(name, where)

    def clip(self, spec: str, where: str) -> Clip:
        """`spec` is a file or `file@start-end`. A file that has such a name comes first."""
        if clip := self.file(spec, where):
            return self.cut(clip, 0.0, None, where)
        span = _SPAN.fullmatch(spec)
        name = span[1] if span else spec
        if span and (clip := self.file(name, where)):
            start, end = _clock(span[2]), _clock(span[3])
            clip = replace(clip, name=f"{clip.name}@{span[2]}-{span[3]}")
            return self.cut(clip, start, end, where)
        hint = " A span is written talk.wav@12.3-13.1." if "@" in name else ""
        folder = abspath(self.folder)  # noqa: PTH100
        raise InputError(f"{where}: no file or recording '{name}' (looked from {folder}).{hint}")

    def cut(
        self, clip: Clip, start: float, end: float | None, where: str, channel: int | None = None
    ) -> Clip:
        """A span of the clip's file, checked against that file."""
        if end is not None and end <= start:
            raise InputError(f"{where}: the end, {end:g} s, is not after the start, {start:g} s")
        info = probe(Path(clip.path))
        if start >= info.duration or (end or 0) > info.duration + OVERRUN:
            raise InputError(
                f"{where}: {max(start, end or 0):g} s is past the end of {clip.path}, "
                f"which lasts {info.duration:g} s"
            )
        # A channel chosen for a stereo archive does not apply to a mono example.
        channel = channel or (self.channel or clip.channel if info.channels > 1 else None)
        if channel and channel > info.channels:
            raise InputError(f"{where}: {clip.path} has no channel {channel}")
        return replace(clip, start=start, end=end, channel=channel)


class _TableFinder(Finder):
    """Also looks in the folder `queries` beside a table, ahead of the archive."""

    @cached_property
    def _spoken(self) -> Names:
        try:
            return Names(find_recordings(child(self.folder, "queries") or self.folder / "queries"))
        except InputError:
            return Names(())

    def file(self, name: str, where: str) -> Clip | None:
        exact = isfile(self.folder / name)  # noqa: PTH113
        return (None if exact else self._spoken.find(name, where)) or super().file(name, where)


def read_examples(path: Path, archive: Names, channel: int | None = None) -> list[Example]:
    """The rows of a query table. A clip is named by its `query` cell, or else as its file is."""
    table = read_table(path, ["term"], list(SYNONYMS)[1:], SYNONYMS)
    if "file" not in table and "query" not in table:
        raise InputError(f"{path}: no column is headed 'file'")
    if table.is_empty():
        raise InputError(f"{path}: lists no queries")
    if "file" in table and "query" in table and table["query"].equals(table["term"]):
        table = table.drop("query")
    table = table.with_columns(pl.lit(None, pl.String).alias(c) for c in SYNONYMS if c not in table)
    start, end, duration = (seconds(table, name, path) for name in ("start", "end", "duration"))
    end = end.fill_null(start + duration)
    refuse(table, start.is_null() != end.is_null(), path, "give both start and end, or neither")
    channels = numbers(table, "channel", path)
    refuse(table, (channels < 1) | (channels % 1 != 0), path, "channels are counted from 1")
    table = table.with_columns(start, end, channels, file=pl.coalesce("file", "query"))
    refuse(table, pl.col("file").is_null(), path, "no value for 'file'")

    finder, examples = _TableFinder(path.parent, archive, channel), []
    for row in table.iter_rows(named=True):
        where = f"{path}, line {row['line']}"
        clip = finder.clip(unguarded(row["file"]), where)
        span = clip.start, clip.end
        if row["start"] is not None:
            if clip.end is not None:
                raise InputError(f"{where}: times are given both after the file and in columns")
            span = row["start"], row["end"]
            clip = replace(clip, name=span_name(clip, row["start"], row["end"]))
        clip = finder.cut(clip, *span, where, row["channel"] and int(row["channel"]))
        term = " ".join(unguarded(row["term"]).split())
        examples.append(Example(term, replace(clip, name=row["query"] or clip.name)))
    return examples


def span_name(clip: Clip, start: float, end: float) -> str:
    return f"{clip.name}@{round(start, 3)}-{round(end, 3)}"


def merge(examples: Iterable[Example], key: Callable[[str], str] = str) -> list[Query]:
    """One query a term, named as the term was first spelled. A repeated example counts once."""
    terms: dict[str, list[Example]] = {}
    for example in examples:
        terms.setdefault(key(example.term), []).append(example)
    return [Query(same[0].term, _distinct([e.clip for e in same])) for same in terms.values()]


def _distinct(clips: Sequence[Clip]) -> tuple[Clip, ...]:
    return tuple({replace(clip, name=""): clip for clip in clips}.values())


def _clock(text: str) -> float:
    parts = reversed(text.replace(",", ".").split(":"))
    return sum(float(part) * 60**power for power, part in enumerate(parts))
