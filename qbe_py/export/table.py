"""Hits as TSV, CSV and JSON Lines."""

import io
from pathlib import Path
from typing import BinaryIO

import polars as pl

from qbe_py.export.names import as_text
from qbe_py.files import replacing

COLUMNS = ("query", "recording", "start", "end", "score")
_NAMES = pl.col("query", "recording")


def write_tsv(hits: pl.DataFrame, out: Path) -> None:
    with replacing(out) as scratch, scratch.open("wb") as file:
        _tsv(_cells(hits), file)


def tsv_lines(table: pl.DataFrame) -> list[str]:
    """The header, then one string for each row, even a row with a line break in a cell."""
    text = io.BytesIO()
    _tsv(table.with_columns(as_text(pl.col(pl.String))), text, end="\0")
    return text.getvalue().decode().split("\0")[:-1]


def write_csv(hits: pl.DataFrame, out: Path) -> None:
    # Excel takes a CSV for UTF-8 only if it has a byte-order mark, which trips some scripts.
    foreign = any(hits.select(_NAMES.str.contains(r"[^[:ascii:]]").any()).row(0))
    with replacing(out) as scratch, scratch.open("wb") as file:
        _cells(hits).write_csv(file, float_precision=3, include_bom=foreign)


def write_jsonl(hits: pl.DataFrame, out: Path) -> None:
    with replacing(out) as scratch, scratch.open("wb") as file:
        _ordered(hits).with_columns(pl.col("start", "end").round(3)).write_ndjson(file)


def rounded_down(column: str, decimals: int) -> pl.Expr:
    """So that a probability just under a threshold is not shown as reaching it."""
    return ((pl.col(column) * 10**decimals).floor() / 10**decimals).round(decimals)


def _ordered(hits: pl.DataFrame) -> pl.DataFrame:
    """The standard columns first, and scores that print in the fewest digits that keep them."""
    short = hits["score"].cast(pl.Float32)
    if (short.cast(pl.Float64) == hits["score"]).all():
        hits = hits.with_columns(short)
    if "probability" in hits:
        hits = hits.with_columns(rounded_down("probability", 3))
    return hits.select(*COLUMNS, pl.exclude(COLUMNS))


def _cells(hits: pl.DataFrame) -> pl.DataFrame:
    return _ordered(hits).with_columns(
        as_text(pl.col(pl.String)),
        pl.col("score").cast(pl.String),
        pl.col(pl.Boolean).replace_strict({True: "YES", False: "NO"}, return_dtype=pl.String),
    )


def _tsv(cells: pl.DataFrame, file: BinaryIO, end: str = "\n") -> None:
    cells.with_columns(
        _quoted(pl.col(column.name)).alias(column.name)
        for column in cells.select(pl.col(pl.String))
        if column.str.contains(r'["\t\r\n]').any()
    ).write_csv(file, separator="\t", line_terminator=end, float_precision=3, quote_style="never")


def _quoted(cell: pl.Expr) -> pl.Expr:
    """Tools that split lines at tabs know no quoting, so quote only what others would misread."""
    needed = cell.str.contains(r'^"|[\t\r\n]') | (cell.str.count_matches('"') % 2 == 1)
    return pl.when(needed).then('"' + cell.str.replace_all('"', '""') + '"').otherwise(cell)
