"""Reading a system's output in NIST's XML: STDEval's stdlist and KWSEval's kwslist."""

import re
import tempfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from qbe_py.annotations import xml
from qbe_py.errors import InputError

LISTS = {"detected_termlist": "termid", "detected_kwlist": "kwid"}
ATTRIBUTES = ("file", "channel", "tbeg", "dur", "score", "decision")
BATCH_BYTES = 1 << 23
BATCH_HITS = 100_000

_NOT_PLAIN = r"<(term|kw)\b|<!--(?:-?[^-])*-?$|<!\[|\x00"
"""Any other hit, the opening of something that could hide hits, or a sign of UTF-16."""

Convert = Callable[[pl.DataFrame], pl.DataFrame]


def read_detection_list(path: Path, convert: Convert) -> pl.DataFrame:
    """`convert` of each batch of hits (`ATTRIBUTES` as text, and `line`), with its `query`."""
    hits = _scan(path, convert)
    return _parse(path, convert) if hits is None else hits


def _parse(path: Path, convert: Convert) -> pl.DataFrame:
    schema = {**dict.fromkeys(ATTRIBUTES, pl.String), "line": pl.UInt32, "query": pl.Categorical}
    rows = (
        (*(xml.attribute(path, hit, name) for name in ATTRIBUTES), _line(hit), query)
        for query, hit in _hits(path)
    )
    batches = []
    while True:
        batch = pl.DataFrame(list(islice(rows, BATCH_HITS)), schema, orient="row")
        batches.append(convert(batch).with_columns(batch["query"]))
        if len(batch) < BATCH_HITS:
            return pl.concat(batches)


def _line(hit: Any) -> int:
    """Past line 65,534, libxml2 gives the line on which the text after an element ends."""
    return hit.sourceline - (hit.tail.count("\n") if hit.sourceline > 65534 and hit.tail else 0)


def _hits(path: Path) -> Iterator[tuple[str, xml.Element]]:
    """Each hit with its query's name."""
    for element in xml.stream(path, "term", "kw", "stdlist", "kwslist"):
        parent = element.getparent()
        if element.tag in ("stdlist", "kwslist"):
            if parent is None:
                return
        elif parent is None or parent.tag not in LISTS:
            raise xml.fault(path, element, f"<{element.tag}> is in no list of detections")
        else:
            yield xml.attribute(path, parent, LISTS[parent.tag]), element
            if element.getprevious() is not None:
                del parent[0]
    raise InputError(f"{path}: not a <stdlist> or a <kwslist>")


def _scan(path: Path, convert: Convert) -> pl.DataFrame | None:
    """A fast way through the usual file, of one plain hit a line. None for any other.

    The parser still checks the document and names the queries, on an outline that keeps only the
    first of each run of hits.
    """
    batches, outline, runs, lines = [], [], 0, 0
    with path.open("rb") as file:
        plain_hit = _plain_hit(file.read(1 << 16).decode(errors="replace"))
        file.seek(0)
        while block := file.read(BATCH_BYTES) + file.readline(BATCH_BYTES):
            try:
                text = pl.read_lines(block).to_series()
            except pl.exceptions.ComputeError:  # Not UTF-8.
                return None
            fields = text.str.extract_groups(plain_hit).struct.unnest()
            plain = fields["file"].is_not_null()
            if text.filter(~plain).str.contains(_NOT_PLAIN).any():
                return None
            first = plain & ~plain.shift(fill_value=False)
            outline += text.filter(first | ~plain).to_list()
            fields = fields.with_row_index("line", lines + 1).filter(plain)
            run = (first.cum_sum() + runs).filter(plain) - 1
            batches.append(convert(fields).with_columns(query=run))
            runs, lines = runs + int(first.sum()), lines + len(text)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "outline.xml")
        copy.write_text("\n".join(outline), encoding="utf-8")
        try:
            queries = pl.Series([query for query, _ in _hits(copy)], dtype=pl.Categorical)
        except InputError:  # Only the file itself can tell the line.
            return None
    if len(queries) != runs:
        return None
    hits = pl.concat(batches)
    return hits.with_columns(query=queries.gather(hits["query"]))


def _plain_hit(opening: str) -> str:
    """The pattern of a line that is one hit, in ASCII, with attributes in the first hit's order."""
    first = re.search(r"<(?:term|kw) .*", opening)
    order = sorted(ATTRIBUTES, key=lambda name: first[0].find(f" {name}=") if first else 0)
    attributes = "".join(rf' {name}="(?<{name}>[ !#-%\x27-;=-~]+)"' for name in order)
    return rf"^[ \t]*<(?:term|kw){attributes} ?/>[ \t\r]*$"
