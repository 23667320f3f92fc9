"""Hits as a table to read in a terminal."""

import unicodedata

import polars as pl

from qbe_py.export.names import one_line
from qbe_py.export.ranks import ranked
from qbe_py.export.table import rounded_down

_NOTES = ("mark", "copies")


def format_hits(hits: pl.DataFrame) -> str:
    """Aligned columns under a header, with no final newline."""
    if hits.is_empty():
        return "No hits."
    hits = ranked(hits)
    columns = [
        _left(hits["query"]),
        _right(hits["rank"]),
        _left(hits["recording"]),
        *(_right(hits[name].cast(pl.Decimal(scale=2))) for name in ("start", "end")),
        _right(hits["score"].cast(pl.Decimal(scale=3), strict=False)),
    ]
    if "decision" in hits.columns:
        columns.append(_right(hits["decision"].replace_strict({True: "YES", False: "NO"})))
    if "probability" in hits.columns:
        shown = hits.select(rounded_down("probability", 2)).to_series()
        columns.append(_right(shown.cast(pl.Decimal(scale=2))))
    columns += [_left(hits[name].fill_null("")) for name in _NOTES if _has_any(hits, name)]
    lines = pl.concat_str(columns, separator="  ").str.strip_chars_end(" ")
    return pl.select(lines.str.join("\n")).item()


def _has_any(hits: pl.DataFrame, column: str) -> bool:
    return column in hits.columns and hits[column].count() > 0


def _headed(column: pl.Series) -> pl.Series:
    return pl.Series(column.name, [column.name]).append(column.cast(pl.String).fill_null("-"))


def _right(column: pl.Series) -> pl.Series:
    cells = _headed(column)
    return cells.str.pad_start(cells.str.len_chars().sort(descending=True)[0])


def _left(column: pl.Series) -> pl.Series:
    cells = _headed(column)
    shown = {name: one_line(name) for name in cells.unique()}
    width = max(map(_width, shown.values()))
    return cells.replace_strict(
        {k: text + " " * (width - _width(text)) for k, text in shown.items()}
    )


def _width(text: str) -> int:
    """Columns on the screen: none for a tone mark, two for a Chinese character."""
    return sum(
        1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
        if unicodedata.category(char) not in ("Mn", "Me", "Cf")
    )
