"""Users' names, made safe for where they are written."""

import re

import polars as pl

CONTROL = r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]"
_FORMULA = r"^('*[=+\-@\t\r])"
_LONGEST_FILE_NAME = 200
"""Bytes. File systems allow 255, and an extension follows."""


def one_line(name: str) -> str:
    """Without the characters that XML forbids, or that break a line or steer a terminal."""
    return re.sub(CONTROL, " ", name)


def as_text(cells: pl.Expr) -> pl.Expr:
    """With an apostrophe before whatever a spreadsheet would run as a formula.

    A cell that has apostrophes there already gains one too, so a reader can always undo this.
    """
    return cells.str.replace(_FORMULA, "'$1")


def file_name(name: str) -> str:
    """One visible component of a path."""
    name = re.sub(r"^\.|[/\\]|^$", "_", one_line(name))
    return name.encode()[:_LONGEST_FILE_NAME].decode(errors="ignore")


def portable_name(name: str) -> str:
    """A file name that Windows allows too, for files that get passed round."""
    return re.sub(r'[:*?"<>|]|[. ]$', "_", file_name(name))
