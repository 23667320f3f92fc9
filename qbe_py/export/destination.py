"""Which format an output takes, and whether it may be written without loss."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from qbe_py.errors import InputError
from qbe_py.export.receipts import is_as_written


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    """The first is the usual one."""
    replaceable: bool = False
    """Whether a later search may replace such a file, if it is just as qbe wrote it."""
    needs_audio: bool = False
    """Whether it is cut from the recordings, or is opened together with them."""


FORMATS = {
    "tsv": Format((".tsv",), replaceable=True),
    "csv": Format((".csv",), replaceable=True),
    "jsonl": Format((".jsonl", ".ndjson"), replaceable=True),
    "html": Format((".html", ".htm"), replaceable=True, needs_audio=True),
    "textgrid": Format((".TextGrid",), needs_audio=True),
    "eaf": Format((".eaf",), needs_audio=True),
    "audacity": Format((".txt",), needs_audio=True),
    "clips": Format((".clips",), needs_audio=True),
    "stdlist": Format((".stdlist.xml",), replaceable=True),
    "kwslist": Format((".kwslist.xml",), replaceable=True),
}


def check_destination(out: Path, format: str | None = None, inputs: Iterable[Path] = ()) -> str:
    """The name of the format. Raises InputError if there is none, or writing would fail or harm.

    `inputs` are the files that the output is made from.
    """
    format = format.lower() if format else _by_suffix(out)
    if format not in FORMATS:
        raise InputError(f"unknown format '{format}'. Choose one of: {', '.join(FORMATS)}")
    if out.is_dir():
        _check_folder(out, format)
    elif out.exists():
        if any(path.is_file() and path.samefile(out) for path in inputs):
            raise InputError(
                f"{out}: is also an input, so it is not overwritten. Choose another name"
            )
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
    if FORMATS[format].replaceable:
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
    if not FORMATS[format].replaceable:
        raise InputError(
            f"{out}: already exists, and qbe never overwrites annotations or audio. "
            "Choose another name"
        )
    if out.stat().st_size and not is_as_written(out):
        raise InputError(
            f"{out}: already exists, and has been edited or was not written by qbe, so it is not "
            "overwritten. Choose another name, or delete it"
        )
