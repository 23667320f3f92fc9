"""Tiers that ELAN, Praat and Audacity have exported as text, one annotation a line."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import polars as pl

from qbe_py import tables
from qbe_py.annotations.elan import media_link
from qbe_py.annotations.export_columns import (
    Columns,
    cells_of,
    find_columns,
    in_english,
    is_annotation_file,
)
from qbe_py.annotations.tiers import Annotations, Interval, Link, Tier
from qbe_py.faults import OnFault

_MEDIA_LINE = re.compile(r"#(.+) -- offset: (-?\d+)(,.*)?")
_ANNOTATION_ID = re.compile(r"\s+\[a(nn)?\d+\]$")


def read_export(
    path: Path, synonyms: Mapping[str, Sequence[str]], on_fault: OnFault = None
) -> list[Annotations] | None:
    """The annotations of each session in an export, or None if the file is another kind of table.

    `synonyms` has the headings of the label (`term`), and of the columns that such tables have.
    """
    text = in_english(tables.read_text(path))
    columns = find_columns(path, text, synonyms)
    if columns is None:
        return None
    rows, links = _rows(path, text, columns)
    schema = dict.fromkeys([*columns.places, "file", "tier", "participant"], pl.String)
    table = pl.DataFrame(rows, {**schema, "line": pl.Int64, "label": pl.String})
    table = table.with_columns(
        tables.in_milliseconds(pl.col(name)) for name in columns.milliseconds
    )
    table = tables.with_spans(table, path, on_fault)
    table = tables.refuse(table, pl.col("start").is_null(), path, "'{label}' has no time", on_fault)
    return [
        Annotations(path, list(_tiers(own)), [media_link(path.parent, file)] if file else links)
        for (file,), own in table.group_by("file", maintain_order=True)
    ] or [Annotations(path, [], links)]


def _tiers(table: pl.DataFrame) -> Iterator[Tier]:
    for (name, participant), own in table.group_by("tier", "participant", maintain_order=True):
        intervals = [Interval(*row) for row in own.select("start", "end", "label").iter_rows()]
        points = len(table) > len(own) and all(start == end for start, end, _ in intervals)
        yield Tier(name, intervals, participant=participant or "", points=points)


def _rows(path: Path, text: str, columns: Columns) -> tuple[list[dict[str, object]], list[Link]]:
    """A row for each label, and the media that the lines between them name."""
    rows: list[dict[str, object]] = []
    links, session = [], None
    for number, line in enumerate(text.split("\n"), 1):
        cells = dict(enumerate(cells_of(line, columns.separator)))
        if media := _MEDIA_LINE.fullmatch(cells.get(0, "")):
            links.append(media_link(path.parent, media[1], offset=int(media[2]) / 1000))
        elif len(cells) == 1 and is_annotation_file(cells[0]):
            session = cells[0]
        # After a label, Audacity may give its range of frequencies on a line that starts with "\".
        elif number > columns.header_line and cells.get(0) != "\\":
            row = {name: cells[place] for name, place in columns.places.items() if cells.get(place)}
            rows += [
                {"tier": tier, "file": session, "line": number, **row}
                | {"label": _ANNOTATION_ID.sub("", cells[place])}
                for tier, place in columns.labels.items()
                if cells.get(place, "") not in ("", columns.blank)
            ]
    return rows, links
