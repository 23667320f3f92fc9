"""Filling the report's template. `pages/review/review.js` describes the data that it is given."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from msgspec.structs import replace

from qbe_py.audio.clip import Clip, Query
from qbe_py.export.marks_table import file_cell, marks_table
from qbe_py.export.ranks import best
from qbe_py.export.report.modules import import_map
from qbe_py.export.report.snippet import snippet
from qbe_py.export.table import tsv_lines
from qbe_py.files import replacing
from qbe_py.pages.templates import template
from qbe_py.parallel import available_cores, ordered_map

MOST_HITS = 1000
"""New hits. As many marked ones have sound too."""
LEAST_A_QUERY = 5
MOST_EXAMPLES = 3
"""Shown for each query. The saved table holds them all."""
_NO_ROOM = {"fault": "Its sound is left out, to keep the report small."}

log = logging.getLogger(__name__)

Fields = dict[str, Any]


class Row(NamedTuple):
    clip: Clip
    mark: str = ""
    score: float | None = None
    probability: float | None = None
    copies: str | None = None


def write_report(
    hits: pl.DataFrame, out: Path, recordings: Mapping[str, Clip], queries: Sequence[Query]
) -> None:
    terms = _terms(hits, recordings, queries)
    data = {"terms": terms, "searched": len(recordings), "folder": _common_folder(recordings)}
    page = template("report/report.html").stream(title=out.stem, data=data, modules=import_map())
    with replacing(out) as scratch:
        page.dump(str(scratch), encoding="utf-8", errors="backslashreplace")


def _terms(
    hits: pl.DataFrame, recordings: Mapping[str, Clip], queries: Sequence[Query]
) -> list[Fields]:
    """Each query with its examples, then all the marks that it came with, then its new hits."""
    new = hits.filter(pl.col("mark").is_null()) if "mark" in hits else hits
    found = dict(new["query"].value_counts().rows())
    listed = _new_rows(best(new, MOST_HITS, LEAST_A_QUERY), recordings)
    marked = {query.name: _marked_rows(query) for query in queries}
    heard = [*chain(*listed.values()), *_in_turns(marked.values())[:MOST_HITS]]
    snippets = _snippets(row.clip for row in heard)
    paths = {row.clip.path for row in chain(*listed.values(), *marked.values())}
    files = _cells({path: file_cell(path) for path in paths})
    ids = _cells({query.name: query.name for query in queries})

    def hit(query: Query, row: Row) -> Fields:
        return {
            **_place(row.clip, snippets.get(row.clip, _NO_ROOM)),
            "term": ids[query.name],
            "source": files[row.clip.path],
            "channel": row.clip.channel,
            "mark": row.mark,
            "score": row.score,
            "probability": row.probability,
            "copies": row.copies,
        }

    return [
        {
            "id": ids[query.name],
            "name": query.name,
            "note": _note(query, len(listed[query.name]), found.get(query.name, 0)),
            "lines": tsv_lines(marks_table([replace(query, right=(), wrong=())]))[1:],
            "examples": [_place(clip, snippet(clip, 0)) for clip in query.examples[:MOST_EXAMPLES]],
            "hits": [hit(query, row) for row in (*marked[query.name], *listed[query.name])],
        }
        for query in queries
    ]


def _new_rows(hits: pl.DataFrame, recordings: Mapping[str, Clip]) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for hit in hits.iter_rows(named=True):
        clip = replace(recordings[hit["recording"]], start=hit["start"], end=hit["end"])
        rows[hit["query"]].append(
            Row(clip, "", hit["score"], hit.get("probability"), hit.get("copies"))
        )
    return rows


def _marked_rows(query: Query) -> list[Row]:
    marks = (("right", query.right), ("wrong", query.wrong))
    return [Row(clip, mark) for mark, clips in marks for clip in clips]


def _in_turns(lists: Iterable[list[Row]]) -> list[Row]:
    """Every list's first row, then every list's second, and so on."""
    return [row for rows in zip_longest(*lists) for row in rows if row]


def _snippets(wanted: Iterable[Clip]) -> dict[Clip, Fields]:
    clips = list(dict.fromkeys(wanted))
    snippets = dict(zip(clips, ordered_map(snippet, clips, available_cores()), strict=True))
    if faults := [fields["fault"] for fields in snippets.values() if "fault" in fields]:
        log.warning(f"{len(faults):,} rows of the report have no sound. {faults[0]}")
    return snippets


def _place(clip: Clip, sound: Fields) -> Fields:
    end = sound.get("to", clip.start) if clip.end is None else clip.end
    return {"recording": clip.name, "start": round(clip.start, 3), "end": round(end, 3), **sound}


def _cells(texts: Mapping[str, str]) -> dict[str, str]:
    """The values as cells of a TSV file, so that the page need not know how to quote them."""
    column = pl.DataFrame({"text": list(texts.values())}, {"text": pl.String})
    return dict(zip(texts, tsv_lines(column)[1:], strict=True))


def _common_folder(recordings: Mapping[str, Clip]) -> str:
    """Text that every recording's cell holds. It tells this archive's marks from another's."""
    paths = [clip.path for clip in recordings.values()]
    shared = os.path.commonprefix(paths).rpartition("/")[0]  # noqa: RUF071 (cut at a slash)
    return f"{file_cell(shared).rstrip('/')}/".partition('"')[0] if shared else ""


def _note(query: Query, listed: int, found: int) -> str:
    """What the report leaves out of a term."""
    notes = []
    if listed < found:
        notes.append(f"only the best {listed:,} of {found:,} hits")
    if len(query.examples) > MOST_EXAMPLES:
        notes.append(f"{MOST_EXAMPLES} of {len(query.examples):,} examples shown")
    return " · ".join(notes)
