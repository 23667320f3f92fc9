"""Hits as NIST's XML: STDEval's stdlist and KWSEval's kwslist."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.sax.saxutils import escape

import polars as pl

from qbe_py.errors import InputError
from qbe_py.files import replacing

Kind = Literal["stdlist", "kwslist"]


class _Dialect(NamedTuple):
    root_attributes: str
    group: str
    group_attributes: str
    hit: str


_DIALECTS = {
    # The schema requires a language, and allows only arabic, english or mandarin.
    "stdlist": _Dialect(
        'termlist_filename="" indexing_time="0" language="english" index_size="0" system_id="qbe"',
        "detected_termlist",
        'termid="{}" term_search_time="0" oov_term_count="0"',
        "term",
    ),
    "kwslist": _Dialect(
        'kwlist_filename="" language="unknown" system_id="qbe"',
        "detected_kwlist",
        'kwid="{}" search_time="0" oov_count="0"',
        "kw",
    ),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_detections(hits: pl.DataFrame, out: Path, kind: Kind, queries: Sequence[str]) -> None:
    """One list for each of `queries`, hits or not. Hits with no `decision` are YES, on channel 1.

    Scores keep every digit, so that scoring the file gives the same figures as scoring `hits`.
    """
    dialect = _DIALECTS[kind]
    files = {name: _escaped(name, out) for name in hits["recording"].unique()}
    accepted = pl.col("decision") if "decision" in hits else pl.lit(True)
    # Decimals never print with an exponent, which the schema forbids in a time.
    start, end = (pl.col(name).round(3).cast(pl.Decimal(18, 3)) for name in ("start", "end"))
    line = pl.format(
        f"<{dialect.hit} " + 'file="{}" channel="{}" tbeg="{}" dur="{}" score="{}" decision="{}"/>',
        pl.col("recording").cast(pl.String).replace({k: v for k, v in files.items() if k != v}),
        pl.col("channel").fill_null(1) if "channel" in hits else pl.lit(1),
        start,
        end - start,
        "score",
        pl.when(accepted).then(pl.lit("YES")).otherwise(pl.lit("NO")),
    )
    groups = {query: rows for (query,), rows in hits.partition_by("query", as_dict=True).items()}
    with replacing(out) as scratch, scratch.open("wb", buffering=0) as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write(f"<{kind} {dialect.root_attributes}>\n".encode())
        for query in dict.fromkeys((*queries, *groups)):
            attributes = dialect.group_attributes.format(_escaped(query, out))
            file.write(f"<{dialect.group} {attributes}>\n".encode())
            if query in groups:
                groups[query].select(line).write_csv(
                    file, include_header=False, quote_style="never"
                )
            file.write(f"</{dialect.group}>\n".encode())
        file.write(f"</{kind}>\n".encode())


def _escaped(name: str, out: Path) -> str:
    if _NOT_XML.search(name):
        raise InputError(f"{out}: XML cannot hold the control character in the name {name!r}")
    return escape(name, {'"': "&quot;", "\t": "&#9;", "\n": "&#10;", "\r": "&#13;"})
