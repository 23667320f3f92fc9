"""NIST's evaluation control files (ECF) and term lists."""

import unicodedata
from pathlib import Path, PurePosixPath

import polars as pl

from qbe_py.annotations import xml
from qbe_py.audio.discover import AUDIO_SUFFIXES
from qbe_py.errors import InputError

EXCERPTS = pl.Schema(
    {"recording": pl.String, "channel": pl.Int64, "start": pl.Float64, "end": pl.Float64}
)


def read_ecf(path: Path) -> pl.DataFrame:
    """The stretches that are searched: `EXCERPTS`, then `file` as the ECF writes it.

    As in NIST's tools, a recording's name is its file's, less folder and extension.
    """
    rows = []
    for excerpt in xml.parse(path).iter("excerpt"):
        file = unicodedata.normalize("NFC", xml.attribute(path, excerpt, "audio_filename"))
        channel, start, duration = (
            xml.number(path, excerpt, name) for name in ("channel", "tbeg", "dur")
        )
        if channel not in range(1000):
            raise xml.fault(path, excerpt, f"{channel:g} is not a channel")
        if start < 0 or duration < 0:
            raise xml.fault(path, excerpt, "a negative time")
        rows.append((recording_name(file), int(channel), start, round(start + duration, 9), file))
    if not rows:
        raise InputError(f"{path}: not an ECF: it has no <excerpt>")
    return pl.DataFrame(rows, schema={**EXCERPTS, "file": pl.String}, orient="row")


def recording_name(file: str) -> str:
    """`Audio/a.b.wav` and `a.b` are both the recording `a.b`."""
    path = PurePosixPath(file.replace("\\", "/"))
    return path.stem if path.suffix.lower() in AUDIO_SUFFIXES else path.name


def read_terms(path: Path) -> dict[str, str]:
    """Each term's text by its id, from STDEval's termlist or KWSEval's kwlist."""
    terms: dict[str, str] = {}
    for term in xml.parse(path).iter("term", "kw"):
        name = unicodedata.normalize("NFC", xml.attribute(path, term, f"{term.tag}id"))
        text = " ".join(term.findtext(f"{term.tag}text", "").split())
        if not text:
            raise xml.fault(path, term, f"'{name}' has no <{term.tag}text>")
        if terms.setdefault(name, text) != text:
            raise xml.fault(path, term, f"'{name}' is already the id of '{terms[name]}'")
    if not terms:
        raise InputError(f"{path}: not a term list: it has no <term> or <kw>")
    return terms
