"""A marks file as a whole, and its terms as the queries that searches and exports take."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.discover import CLIPS_MARK
from qbe_py.export.names import portable_name
from qbe_py.files import replacing
from qbe_py.marks.database import Database
from qbe_py.marks.hits import Hits
from qbe_py.marks.records import Example, Place, Recording, Term
from qbe_py.marks.terms import Terms

DEFAULT_NAME = "qbe-marks.sqlite"

Locate = Callable[[Recording], Clip | None]
"""Says where a recording is now, or None to leave its marks out."""


class Settings(msgspec.Struct):
    """How typed words are read."""

    language: str = ""
    respellings: str = ""
    """A line for each: what is written, and how it is to be read."""
    archive_transcripts: bool = False
    """Whether to learn from the annotation files among the recordings."""
    transcript_tier: str = ""


class MarksFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._db = Database(path)
        self.terms, self.hits = Terms(self._db), Hits(self._db)
        self.transaction, self.close = self._db.transaction, self._db.close

    def settings(self) -> Settings:
        rows = self._db.run("SELECT name, value FROM settings")
        return Settings(**{name: msgspec.json.decode(value) for name, value in rows})

    def set_settings(self, settings: Settings) -> None:
        with self.transaction():
            for name, value in msgspec.structs.asdict(settings).items():
                text = msgspec.json.encode(value).decode()
                self._db.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", name, text)

    def transcripts(self) -> dict[str, str]:
        """The digest of each file of transcripts that was loaded in the page, by name."""
        return dict(self._db.run("SELECT name, digest FROM transcripts ORDER BY name"))

    def transcript(self, name: str) -> bytes:
        return self._db.value("SELECT contents FROM transcripts WHERE name = ?", name)

    def set_transcripts(self, files: Iterable[Path]) -> None:
        with self.transaction():
            self._db.run("DELETE FROM transcripts")
            for file in files:
                contents = file.read_bytes()
                digest = hashlib.sha256(contents).hexdigest()
                self._db.run(
                    "INSERT INTO transcripts VALUES (?, ?, ?)", file.name, digest, contents
                )

    def example_clip(self, example: Example, folder: Path) -> Clip:
        """Writes a stored example into `folder`, unless it is there already."""
        path = folder / f"{portable_name(example.name)}-{example.place.digest[:12]}.flac"
        if not path.exists():
            with replacing(path) as scratch:
                scratch.write_bytes(self.terms.sound(example.id))
            (folder / CLIPS_MARK).touch()
        return Clip(example.name, str(path))

    def queries(self, locate: Locate, sounds: Path, terms: Iterable[Term] = ()) -> list[Query]:
        """The terms, by default all, with their examples and marks.

        Stored examples are written into the folder `sounds`.
        """
        clips = self._clip_maker(locate)

        def query(term: Term) -> Query:
            examples, hits = self.terms.examples(term.id), self.hits.of_term(term.id)
            stored = [self.example_clip(example, sounds) for example in examples if example.stored]
            return Query(
                term.name,
                (*stored, *clips(example.place for example in examples if not example.stored)),
                term.spelling,
                right=clips(hit.place for hit in hits if hit.mark == "right"),
                wrong=clips(hit.place for hit in hits if hit.mark == "wrong"),
            )

        return [query(term) for term in terms or self.terms.all()]

    def confirmed(self, locate: Locate) -> list[Query]:
        """The terms with only their hits that are marked right."""
        clips, places = self._clip_maker(locate), defaultdict(list)
        for hit in self.hits.confirmed():
            places[hit.term].append(hit.place)
        return [Query(term.name, (), right=clips(places[term.id])) for term in self.terms.all()]

    def _clip_maker(self, locate: Locate) -> Callable[[Iterable[Place]], tuple[Clip, ...]]:
        """A function from places to clips, which asks after each recording once."""

        @cache
        def recording(digest: str) -> Clip | None:
            return locate(self.hits.recording(digest))

        return lambda places: tuple(
            replace(whole, start=place.start, end=place.end, channel=place.channel)
            for place in places
            if (whole := recording(place.digest))
        )


def default_path(recordings: Path) -> Path:
    """With the recordings, to be moved and backed up with them, or else in the home folder."""
    folder = recordings.resolve()
    inside = folder / DEFAULT_NAME
    tag = hashlib.sha256(os.fsencode(folder)).hexdigest()[:8]
    at_home = Path.home() / "qbe-marks" / f"{folder.name}-{tag}.sqlite"
    usable = inside.exists() or (os.access(folder, os.W_OK) and not at_home.exists())
    return inside if usable else at_home
