"""The files that hold time-aligned labels, and the form in which labels are compared."""

from pathlib import Path
from unicodedata import normalize

import polars as pl

from qbe_py.annotations.elan import read_eaf
from qbe_py.annotations.marks import read_ctm, read_rttm
from qbe_py.annotations.nist import EXCERPTS
from qbe_py.annotations.textgrid import read_textgrid
from qbe_py.annotations.tiers import Annotations
from qbe_py.errors import InputError

LABELS = pl.Schema({**EXCERPTS, "label": pl.String()})
MARKED = {".ctm": read_ctm, ".rttm": read_rttm}
TIERED = (".textgrid", ".eaf")


def fold(text: str) -> str:
    """The form in which labels and terms are compared: caseless, NFC, single spaces."""
    return normalize("NFC", normalize("NFD", " ".join(text.split())).casefold())


def read_annotations(path: Path) -> Annotations:
    """A TextGrid or an EAF."""
    if path.suffix.lower() == ".eaf":
        return read_eaf(path)
    grid = read_textgrid(path)
    return Annotations(path, grid.tiers, domain=(grid.start, grid.end))


def labelled_recording(file: Path, given: Path) -> str:
    """The recording that a TextGrid or EAF labels, when it is `given` or lies in that folder."""
    name = file.name if file == given else file.relative_to(given).as_posix()
    return normalize("NFC", name.rpartition(".")[0])


def label_files(path: Path) -> list[Path]:
    """A CTM, RTTM, TextGrid or EAF file, or those in a folder, which must be of one kind."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder")
    files = find_label_files(path) if path.is_dir() else [path]
    kinds = {file.suffix.lower() for file in files}
    if not kinds & {*MARKED, *TIERED}:
        raise InputError(f"{path}: labels must be .ctm, .rttm, .TextGrid or .eaf files")
    if len(kinds) > 1:
        raise InputError(
            f"{path}: holds {' and '.join(sorted(kinds))} files, which may label the same words "
            "twice. Give a folder with one kind."
        )
    return files


def find_label_files(folder: Path) -> list[Path]:
    return sorted(
        file
        for file in folder.rglob("*")
        if file.suffix.lower() in (*MARKED, *TIERED)
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    )
