"""Queries as a marks table: a query table with the column `mark`, which `qbe search` reads."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

import polars as pl

from qbe_py.audio.clip import Clip, Query
from qbe_py.export.names import as_text
from qbe_py.export.table import tsv_lines
from qbe_py.files import replacing

_SCHEMA = {
    "term": str,
    "file": str,
    "start": float,
    "end": float,
    "channel": int,
    "mark": str,
    "spelling": str,
}


def write_marks_table(queries: Sequence[Query], out: Path, format: str = "tsv") -> None:
    write_table(marks_table(queries), out, format)


def examples_folder(beside: Path) -> Path:
    """Where a table's spoken examples go, if they were only in the marks file."""
    return beside.with_name(f"{beside.stem}-examples")


def write_table(table: pl.DataFrame, out: Path, format: str = "tsv") -> None:
    """Writes `tsv` or `csv`."""
    with replacing(out) as scratch:
        if format == "csv":
            cells = table.with_columns(as_text(pl.col(pl.String)))
            cells.write_csv(scratch, float_precision=3, include_bom=True)
        else:
            scratch.write_text("\n".join([*tsv_lines(table), ""]), encoding="utf-8")


def marks_table(queries: Iterable[Query]) -> pl.DataFrame:
    """A row for each spelling, example and mark. Examples given as samples have no row.

    The column `spelling` is filled in only for a term that is spelled otherwise than it is named.
    """
    rows: list[tuple[object, ...]] = []
    for query in queries:
        if query.spelling:
            spelling = None if query.spelling == query.name else query.spelling
            rows.append((query.name, None, None, None, None, None, spelling))
        for mark, clips in ((None, query.examples), ("right", query.right), ("wrong", query.wrong)):
            rows += [(query.name, *_place(clip), mark, None) for clip in clips if clip.path]
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def file_cell(path: str) -> str:
    return os.fsencode(Path(path).absolute()).decode(errors="backslashreplace")


def _place(clip: Clip) -> tuple[str, float | None, float | None, int | None]:
    start = clip.start if clip.start or clip.end is not None else None
    return file_cell(clip.path), start, clip.end, clip.channel
