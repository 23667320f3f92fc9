"""Putting queries that the page has sent into the marks file."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.decode import probe
from qbe_py.corpora.examples import Mark
from qbe_py.errors import InputError
from qbe_py.export.marks_table import examples_folder
from qbe_py.faults import OnFault, reporting
from qbe_py.marks.records import NewExample, Place, Recording
from qbe_py.marks.sounds import stored_example
from qbe_py.server.project import project

LONGEST_EXAMPLE = 60
"""Seconds, with its pauses and repetitions."""

T = TypeVar("T")


class _Entry(NamedTuple):
    """A query in the marks file's own terms."""

    query: Query
    examples: list[NewExample]
    marks: dict[Place, Mark]


class Importer:
    """Takes clips of the archive, of `uploads` and of exported examples, and of no other file.

    A table can name any path on this machine, and an example can be listened to.
    """

    def __init__(self, on_fault: OnFault, uploads: Path | None = None) -> None:
        self._on_fault, self._marks = on_fault, project().marks
        self._edition = project().library.edition
        self._folders = (uploads, examples_folder(self._marks.path.absolute()))
        self._recordings: dict[str, Recording] = {}

    def add(self, queries: Iterable[Query]) -> list[int]:
        """The ids of the terms, less those of which nothing could be used."""
        # Sounds are read first, since nobody can mark while the marks file is being written.
        entries = [self._entry(query) for query in queries]
        usable = [e for e in entries if e.examples or e.marks or e.query.spelling]
        with self._marks.transaction():
            for recording in self._recordings.values():
                self._marks.hits.remember(recording)
            return list(dict.fromkeys(self._each(self._store, usable)))

    def _entry(self, query: Query) -> _Entry:
        marks: dict[Place, Mark] = dict.fromkeys(self._each(self._marked, query.right), "right")
        marks |= dict.fromkeys(self._each(self._marked, query.wrong), "wrong")
        return _Entry(query, self._each(self._example, query.examples), marks)

    def _store(self, entry: _Entry) -> int:
        term = self._marks.terms.add(entry.query.name, entry.query.spelling)
        for example in entry.examples:
            self._marks.terms.add_example(term, example)
        for place, mark in entry.marks.items():
            self._marks.hits.mark(term, place, mark)
        return term

    def _example(self, clip: Clip) -> NewExample:
        place = self._in_archive(clip)
        if not place and Path(clip.path).parent not in self._folders:
            raise InputError(
                f"{Path(clip.path).name}: is not among the recordings. Add it with the table"
            )
        end = probe(Path(clip.path)).duration if clip.end is None else clip.end
        if end - clip.start > LONGEST_EXAMPLE:
            raise InputError(
                f"{clip.name}: lasts {end - clip.start:.0f} s, and an example at most "
                f"{LONGEST_EXAMPLE} s. A file of many words can be added as a wordlist"
            )
        return NewExample(clip.name, place) if place else stored_example(clip)

    def _marked(self, clip: Clip) -> Place:
        if place := self._in_archive(clip):
            return place
        raise InputError(f"{Path(clip.path).name}: has a mark, but is not among the recordings")

    def _in_archive(self, clip: Clip) -> Place | None:
        if not (self._edition and (known := self._edition.holding(clip))):
            return None
        self._edition.readable(known.name)
        recording = self._recordings[known.name] = self._edition.identify(known.name)
        end = self._edition.duration(known.name) if clip.end is None else clip.end
        return Place(recording.digest, round(clip.start, 3), round(end, 3), clip.channel)

    def _each(self, function: Callable[..., T], items: Iterable[object]) -> list[T]:
        """The function of each item, less those for which it reports a fault."""
        results = []
        for item in items:
            with reporting(self._on_fault):
                results.append(function(item))
        return results
