"""The workflow's tables as `qbe run` prints them."""

import csv
import re
from pathlib import Path

Row = dict[str, str]

_METHOD = ("queries", "split", "protocol", "beta", "speech")
"""Columns that are the same in every row, which go under the table."""
_DETAIL = re.compile(r".*_(low|high|T\d)")


def summary(table: Path, title: str) -> str:
    """A table of results in aligned columns, without its intervals."""
    with table.open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    reported = next(row for row in rows if row["split"])
    lines = _sweep(rows, reported) if "chosen" in reported else _aligned(rows)
    method = ", ".join(f"{name}: {reported[name]}" for name in _METHOD)
    return "\n".join(["", *lines, f"{method}. {title} has the intervals."])


def _sweep(candidates: list[Row], winner: Row) -> list[str]:
    """Every candidate's settings and figures on dev, and then the winner's on eval."""
    names = list(winner)
    border = names.index("map")
    on_dev = [{name: row[name] for name in names[:border]} for row in candidates]
    on_eval = {name: winner[name] for name in ("candidate", *names[border:])}
    return [*_aligned(on_dev), "", *_aligned([on_eval])]


def _aligned(rows: list[Row]) -> list[str]:
    columns = [
        [name, *(row[name] for row in rows)]
        for name in rows[0]
        if name not in _METHOD and not _DETAIL.fullmatch(name) and any(row[name] for row in rows)
    ]
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
