"""Routes for terms, their examples and their hits, in the form of `pages/review/review.js`."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import flask
import msgspec

from qbe_py.corpora.examples import Mark
from qbe_py.errors import InputError
from qbe_py.marks.records import Example, Hit, Place
from qbe_py.pages.sound import CONTEXT
from qbe_py.server.messages import for_the_page
from qbe_py.server.project import Channel, Seconds, body, project
from qbe_py.server.reading import pronunciation

routes = flask.Blueprint("terms", __name__)

Fields = dict[str, Any]


class TermChange(msgspec.Struct):
    name: str | None = None
    spelling: str | None = None
    deleted: bool | None = None


class HitChange(msgspec.Struct):
    mark: Mark | None = None
    start: Seconds | None = None
    end: Seconds | None = None


class HitRequest(msgspec.Struct):
    """Names a hit by its place, which outlasts the search that found it."""

    source: str
    start: Seconds
    end: Seconds
    change: HitChange
    channel: Channel = None


class ExampleChange(msgspec.Struct):
    deleted: bool


@routes.get("/terms")
def listing() -> list[Fields]:
    return [term._asdict() for term in project().marks.terms.all()]


@routes.get("/terms/<int:term>")
def contents(term: int) -> Fields:
    marks, sources = project().marks, _Sources()
    spelling = marks.terms.get(term).spelling
    return {
        "note": _how_it_is_read(spelling) if spelling else "",
        "examples": [sources.example(term, example) for example in marks.terms.examples(term)],
        "hits": sources.hits(marks.hits.of_term(term)),
    }


@routes.get("/terms/confirmed")
def confirmed() -> Fields:
    hits = _Sources().hits(project().marks.hits.confirmed())
    hits.sort(key=lambda hit: (hit["term"], hit["recording"], hit["start"]))
    return {"examples": [], "hits": hits}


@routes.patch("/terms/<int:term>")
def change_term(term: int) -> Fields:
    marks, change = project().marks, body(TermChange)
    if change.spelling and change.spelling != marks.terms.get(term).spelling:
        pronunciation(change.spelling, marks.settings())
    with marks.transaction():
        if change.deleted is not None:
            marks.terms.set_deleted(term, change.deleted)
        if change.name is not None:
            marks.terms.rename(term, change.name)
        if change.spelling is not None:
            marks.terms.respell(term, change.spelling)
    return {}


@routes.patch("/terms/<int:term>/hits")
def change_hit(term: int) -> Fields:
    marks, asked = project().marks, body(HitRequest)
    change = asked.change
    start = asked.start if change.start is None else change.start
    end = asked.end if change.end is None else change.end
    if end <= start:
        raise InputError("A hit must end after it starts")
    place = Place(asked.source, asked.start, asked.end, asked.channel)
    with marks.transaction():
        marks.terms.get(term)
        marks.hits.recording(place.digest)
        if change.mark is not None:
            marks.hits.mark(term, place, change.mark)
        if (start, end) != (place.start, place.end):
            marks.hits.move(term, place, start, end)
    return {}


@routes.patch("/examples/<int:example>")
def change_example(example: int) -> Fields:
    project().marks.terms.set_example_deleted(example, body(ExampleChange).deleted)
    return {}


def _how_it_is_read(spelling: str) -> str:
    """Lets the user see a misreading. One that fails is explained when it is searched for."""
    try:
        return f"read as [{pronunciation(spelling, project().marks.settings())}]"
    except InputError:
        return ""


class _Sources:
    """Describes places for the page, looking each recording up once."""

    def __init__(self) -> None:
        self._recording = cache(self._look_up)

    def hits(self, hits: Iterable[Hit]) -> list[Fields]:
        return [
            {
                **self._place(hit.place, CONTEXT),
                "term": hit.term,
                "mark": hit.mark,
                "score": hit.score,
                "probability": hit.probability,
                "copies": hit.copies,
            }
            for hit in hits
        ]

    def example(self, term: int, example: Example) -> Fields:
        if not example.stored:
            return {"id": example.id, "term": term, **self._place(example.place, 0)}
        times = {"start": 0, "from": 0, "end": example.place.end, "to": example.place.end}
        stored = {"example": example.id, "recording": example.name}
        return {"id": example.id, "term": term, **stored, **times}

    def _place(self, place: Place, context: float) -> Fields:
        name, duration, fault = self._recording(place.digest)
        return {
            "source": place.digest,
            "recording": name,
            "channel": place.channel,
            "start": place.start,
            "end": place.end,
            "from": round(max(0, place.start - context), 3),
            "to": round(min(duration, place.end + context), 3),
            "fault": fault,
        }

    def _look_up(self, digest: str) -> tuple[str, float, str | None]:
        """A recording's name and duration, and why it cannot be played, if it cannot."""
        known, edition = project().marks.hits.recording(digest), project().library.edition
        if edition is None:
            return known.name, 0, "It can be played once the recordings are indexed."
        if not (clip := edition.locate(known)):
            return known.name, 0, "This recording is no longer in the archive, or has changed."
        try:
            return edition.readable(clip.name).name, edition.duration(clip.name), None
        except InputError as error:
            return clip.name, 0, for_the_page(str(error))
