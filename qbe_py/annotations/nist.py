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
    """The stretches that are searched: `EXCERPTS`, then `file` as the ECF writes it, and `halved`.

    As in NIST's tools, a recording's name is its file's, less folder and extension, and one side
    of a split telephone call is `halved`: it counts for half its duration.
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
        end, halved = round(start + duration, 9), excerpt.get("source_type") == "splitcts"
        rows.append((recording_name(file), int(channel), start, end, file, halved))
    if not rows:
        raise InputError(f"{path}: not an ECF: it has no <excerpt>")
    return pl.DataFrame(rows, {**EXCERPTS, "file": pl.String, "halved": pl.Boolean}, orient="row")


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


def keeps_case(path: Path) -> bool:
    """Whether a term list asks that letter case count, as a kwlist's `compareNormalize=""` does."""
    return xml.parse(path).get("compareNormalize") == ""
