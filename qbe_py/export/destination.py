"""Which format an output takes, and whether it may be written without loss."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from qbe_py.errors import InputError


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    """The first is the usual one."""
    ours: str | None = None
    """How a file that qbe wrote begins. Only such a file is replaced, and None replaces nothing."""


# A further column is someone's notes, so only the columns that a search writes count as ours.
_TABLE = r"\ufeff?query{0}recording{0}start{0}end{0}score({0}decision)?\n"
_JSON_LINE = r'\{"query":".*","recording":".*","start":.*,"score":[^,]*(,"decision":\w+)?\}\n'
_NIST = r'(<\?xml.*\?>\s*)?<{} [^>]*system_id="qbe'

FORMATS = {
    "tsv": Format((".tsv",), _TABLE.format("\t")),
    "csv": Format((".csv",), _TABLE.format(",")),
    "jsonl": Format((".jsonl", ".ndjson"), _JSON_LINE),
    "html": Format(
        (".html", ".htm"), r'(?s)<!doctype html>.*<meta name="generator" content="qbe">'
    ),
    "textgrid": Format((".TextGrid",)),
    "eaf": Format((".eaf",)),
    "audacity": Format((".txt",)),
    "clips": Format((".clips",)),
    "stdlist": Format((".stdlist.xml",), _NIST.format("stdlist")),
    "kwslist": Format((".kwslist.xml",), _NIST.format("kwslist")),
}


def check_destination(out: Path, format: str | None = None) -> str:
    """The name of the format. Raises InputError if there is none, or writing would fail or harm."""
    format = format.lower() if format else _by_suffix(out)
    if format not in FORMATS:
        raise InputError(f"unknown format '{format}'. Choose one of: {', '.join(FORMATS)}")
    if out.is_dir():
        _check_folder(out, format)
    elif out.exists():
        _check_file(out, format)
    folder = next(path for path in (out, *out.absolute().parents) if path.is_dir())
    if blocking := next((p for p in out.parents if p.exists() and not p.is_dir()), None):
        raise InputError(f"{out}: {blocking} is not a folder")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{out}: no permission to write in {folder}")
    return format


def _has_suffix(path: Path, format: str) -> bool:
    return path.name.lower().endswith(tuple(map(str.lower, FORMATS[format].suffixes)))


def _by_suffix(out: Path) -> str:
    for format in FORMATS:
        if _has_suffix(out, format):
            return format
    suffixes = " ".join(format.suffixes[0] for format in FORMATS.values())
    raise InputError(
        f"{out}: unknown kind of output. Give --format, or end it in one of: {suffixes}"
    )


def _check_folder(out: Path, format: str) -> None:
    if FORMATS[format].ours:
        raise InputError(f"{out}: is a folder. Name a file for {format} output")
    for path in out.rglob("[!.]*"):
        if format == "clips" or _has_suffix(path, format):
            raise InputError(
                f"{out}: already holds {path.relative_to(out)}, and qbe never overwrites "
                "annotations or audio. Name a new folder"
            )


def _check_file(out: Path, format: str) -> None:
    if not out.is_file():
        raise InputError(f"{out}: not an ordinary file. Leave out --out to print the hits")
    ours = FORMATS[format].ours
    if ours is None:
        raise InputError(
            f"{out}: already exists, and qbe never overwrites annotations or audio. "
            "Choose another name"
        )
    with out.open(encoding="utf-8", errors="replace") as file:
        head = file.read(8192)
    if head and not re.match(ours, head):
        raise InputError(
            f"{out}: already exists and is not {format} hits as qbe writes them, so it is not "
            "overwritten. Choose another name"
        )
