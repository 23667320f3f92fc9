"""The route that searches for terms, with their marks, and stores what it finds."""

from collections.abc import Sequence
from typing import Annotated, Any

import flask
import msgspec
import polars as pl

from qbe_py.audio.clip import Query
from qbe_py.errors import InputError
from qbe_py.marks.records import Hit, Place, Term
from qbe_py.server.edition import Edition
from qbe_py.server.messages import for_the_page, taking_notes
from qbe_py.server.project import body, project
from qbe_py.server.reading import search_options
from qbe_py.server.terms import contents

routes = flask.Blueprint("searching", __name__)


class Search(msgspec.Struct):
    terms: Annotated[list[int], msgspec.Meta(min_length=1)]
    top: Annotated[int, msgspec.Meta(ge=1)] | None = None
    only: str = ""
    """Patterns, with commas between."""


@routes.post("/search")
def search() -> dict[str, Any]:
    """Answers with all that the page then draws, which saves it two more requests."""
    asked = body(Search)
    faults = _search(asked)
    return {
        "faults": faults,
        "terms": [project().marks.terms.get(term)._asdict() for term in asked.terms],
        "contents": contents(asked.terms[0]) if len(asked.terms) == 1 else None,
    }


def _search(asked: Search) -> list[str]:
    """Searches and stores the hits. Returns what went wrong."""
    marks, edition = project().marks, project().library.current()
    terms = [marks.terms.get(term) for term in asked.terms]
    queries = list(map(_once_each, marks.queries(edition.locate, project().sounds, terms)))
    spelled = any(query.spelling for query in queries)
    with taking_notes() as notes:
        try:
            results = edition.index.search(
                queries,
                top=asked.top,
                threads=project().threads,
                only=_patterns(asked.only, edition),
                judged=marks.hits.judged(but_terms=asked.terms),
                on_fault=notes.fault,
                **(search_options(marks.settings()) if spelled else {}),
            )
        except InputError as error:
            return notes.lines() or [for_the_page(str(error))]
    searched = {query.name for query in results.queries}
    table = results.table.with_columns(log_odds=results.log_odds)
    _store(table, [term for term in terms if term.name in searched], edition)
    return notes.lines()


def _once_each(query: Query) -> Query:
    """A selection is both an example and a confirmed hit, and is to weigh as one."""
    examples = tuple(clip for clip in query.examples if clip not in query.right)
    return msgspec.structs.replace(query, examples=examples)


def _patterns(only: str, edition: Edition) -> list[str] | None:
    if only in edition.parts:
        return [only]
    return [pattern.strip() for pattern in only.split(",") if pattern.strip()] or None


def _store(table: pl.DataFrame, terms: Sequence[Term], edition: Edition) -> None:
    marks, ids = project().marks, {term.name: term.id for term in terms}
    recordings = {name: edition.identify(name) for name in table["recording"].unique()}
    found: dict[int, list[Hit]] = {term.id: [] for term in terms}
    for row in table.iter_rows(named=True):
        if not row.get("mark"):
            start, end = round(row["start"], 3), round(row["end"], 3)
            name = row["recording"]
            place = Place(
                recordings[name].digest, start, end, edition.index.recordings[name].channel
            )
            term = ids[row["query"]]
            about = row["score"], row.get("probability"), row["log_odds"], row.get("copies")
            found[term].append(Hit(term, place, "", *about))
    with marks.transaction():
        for recording in recordings.values():
            marks.hits.remember(recording)
        for term, hits in found.items():
            marks.hits.replace_unmarked(term, hits)
