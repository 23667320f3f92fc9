"""Filling the report's template."""

import hashlib
import logging
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
import polars as pl
from msgspec.structs import replace

from qbe_py.audio.clip import Clip, Query
from qbe_py.errors import InputError
from qbe_py.export.ranks import best
from qbe_py.export.report.snippet import CONTEXT, Snippet, cut
from qbe_py.export.table import tsv_lines
from qbe_py.files import replacing
from qbe_py.parallel import available_cores, ordered_map

MOST_HITS = 1000
LEAST_A_QUERY = 5
MOST_EXAMPLES = 3
"""Shown for each query. The saved table holds them all."""

log = logging.getLogger(__name__)


class Term(NamedTuple):
    query: Query
    hits: list[tuple[Clip, float]]
    found: int


def write_report(
    hits: pl.DataFrame, out: Path, recordings: Mapping[str, Clip], queries: Sequence[Query]
) -> None:
    found = dict(hits["query"].value_counts().rows())
    terms = {query.name: Term(query, [], found.get(query.name, 0)) for query in queries}
    kept = best(hits, MOST_HITS, LEAST_A_QUERY)
    for query, name, start, end, score in kept[
        "query", "recording", "start", "end", "score"
    ].rows():
        terms[query].hits.append((replace(recordings[name], start=start, end=end), score))

    examples = [(query.name, clip) for query in queries for clip in query.examples]
    listed = [(name, clip) for name, term in terms.items() for clip, _ in term.hits]
    header, *example_lines = _query_table([(name, clip) for name, clip in examples if clip.path])
    table = {"header": header, "examples": example_lines, "hits": _query_table(listed)[1:]}

    shown = [clip for query in queries for clip in query.examples[:MOST_EXAMPLES]]
    clips = list(dict.fromkeys(shown + [clip for _, clip in listed]))
    snippets = dict(zip(clips, ordered_map(_snippet, clips, available_cores()), strict=True))
    if faults := [fault for fault in snippets.values() if isinstance(fault, str)]:
        log.warning(f"{len(faults):,} rows of the report have no sound. {faults[0]}")

    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html").stream(
        title=out.stem,
        terms=terms.values(),
        recordings=len(recordings),
        snippets=snippets,
        table=table,
        # The browser keeps marks under this key, so they never stick to another search's hits.
        key=hashlib.sha256(repr(table).encode()).hexdigest()[:16],
        context=CONTEXT,
        most_examples=MOST_EXAMPLES,
    )
    with replacing(out) as scratch:
        page.dump(str(scratch), encoding="utf-8", errors="backslashreplace")


def _snippet(clip: Clip) -> Snippet | str:
    """The cause, if the audio is gone: the rest of the report is still worth having."""
    if not clip.path:
        return f"{clip.name}: given as samples, not as a file"
    try:
        return cut(clip)
    except InputError as error:
        return str(error)


def _query_table(examples: Sequence[tuple[str, Clip]]) -> list[str]:
    """A header and a line for each example, as `qbe search` reads them."""
    rows = [
        (
            term,
            os.fsencode(Path(clip.path).absolute()).decode(errors="backslashreplace"),
            clip.start if clip.start or clip.end is not None else None,
            clip.end,
            clip.channel,
        )
        for term, clip in examples
    ]
    schema = {"term": str, "file": str, "start": float, "end": float, "channel": int}
    return tsv_lines(pl.DataFrame(rows, schema, orient="row"))
