"""Reading hits from any file that qbe or another system writes."""

import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unicodedata import normalize

import msgspec
import polars as pl

from qbe_py.annotations.nist import recording_name
from qbe_py.corpora.reference import Reference
from qbe_py.errors import InputError
from qbe_py.evaluation.detection_lists import read_detection_list
from qbe_py.tables import numbers, read_table, read_text, refuse, seconds, unguarded

# Names are categories, since millions of hits share a few thousand.
REQUIRED = {
    "query": pl.Categorical(),
    "recording": pl.Categorical(),
    "start": pl.Float64(),
    "end": pl.Float64(),
    "score": pl.Float64(),
}
OPTIONAL = ("channel", "decision", "probability")


class _JsonHit(msgspec.Struct):
    query: str
    recording: str
    start: float
    end: float
    score: float
    channel: int | None = None
    decision: str | bool | None = None
    probability: float | None = None


def read_hits(path: Path) -> pl.DataFrame:
    """`REQUIRED`, each hit's `line`, and those of `OPTIONAL` that the file has."""
    with path.open("rb") as file:
        opening = file.read(1024).lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")
    tabular = False
    if opening.startswith(b"<") or path.suffix.lower() == ".xml":
        hits = read_detection_list(path, partial(_from_attributes, path))
    elif opening.startswith(b"{") or path.suffix.lower() == ".jsonl":
        hits = _json_lines(path)
    else:
        plain = _plain_table(path, opening)
        hits, tabular = _table(path) if plain is None else plain, True
    hits = hits.drop(name for name in OPTIONAL if name in hits and hits[name].is_null().all())
    refuse(hits, pl.col("start") < 0, path, "the hit starts at a negative time")
    refuse(hits, pl.col("end") < pl.col("start"), path, "the hit ends before it starts")
    if "channel" in hits:
        hits = hits.with_columns(pl.col("channel").fill_null(1))
    if "decision" in hits:
        refuse(hits, pl.col("decision").is_null(), path, "no decision, though other hits have one")
    for column in ("query", "recording"):
        hits = _renamed(hits, column, partial(_as_named, tabular))
    return hits


def known(
    hits: pl.DataFrame, path: Path, reference: Reference, advice: str = "", subset: bool = False
) -> pl.DataFrame:
    """The hits under the reference's names. Others are errors, or dropped if `subset`."""
    terms, recordings = set(reference.terms), set(reference.excerpts["recording"])
    hits = _as_listed(hits, "query", terms, str)
    hits = _as_listed(hits, "recording", recordings, recording_name)
    listed = pl.col("query").is_in(list(terms))
    searched = pl.col("recording").is_in(list(recordings))
    if subset:
        return hits.filter(listed, searched)
    refuse(hits, ~listed, path, "unknown term {query!r}" + advice)
    refuse(hits, ~searched, path, "unknown recording {recording!r}" + advice)
    return hits


def _as_listed(
    hits: pl.DataFrame, column: str, listed: set[str], shorten: Callable[[str], str]
) -> pl.DataFrame:
    """`Audio/a.wav` is the listed `a`, unless another name could be too."""
    # Cells are read without their outer spaces, which a file's name may have.
    spelled = {name.strip(): name for name in listed} | {name: name for name in listed}
    meant = {n: spelled.get(n) or spelled.get(shorten(n), n) for n in hits[column].unique()}
    claims = Counter(meant.values())
    return _renamed(hits, column, lambda name: meant[name] if claims[meant[name]] == 1 else name)


def _as_named(escaped: bool, name: str) -> str:
    name = normalize("NFC", name.strip())
    return unguarded(name) if escaped else name


def _renamed(hits: pl.DataFrame, column: str, rename: Callable[[str], str]) -> pl.DataFrame:
    changes = {name: rename(name) for name in hits[column].unique() if rename(name) != name}
    if not changes:
        return hits
    return hits.with_columns(pl.col(column).cast(pl.String).replace(changes).cast(pl.Categorical))


def _plain_table(path: Path, opening: bytes) -> pl.DataFrame | None:
    """A fast way through a faultless table as qbe writes it. None for any other."""
    header = re.match(rb"query\trecording\tstart\tend\tscore(\t[a-z_]+)*(?=\r?\n)", opening)
    if not header:
        return None
    schema = {name: REQUIRED.get(name, pl.String()) for name in header[0].decode().split("\t")}
    try:
        hits = pl.read_csv(path, separator="\t", schema=schema, glob=False)
    except pl.exceptions.PolarsError:
        return None
    filled = pl.all_horizontal(pl.col(list(REQUIRED)).is_not_null(), pl.col(pl.Float64).is_finite())
    if not hits.select(filled.all()).item():
        return None
    hits = hits.select(name for name in (*REQUIRED, *OPTIONAL) if name in hits)
    return _with_options(hits.with_row_index("line", 2), path)


def _table(path: Path) -> pl.DataFrame:
    table = read_table(path, list(REQUIRED), OPTIONAL)
    table = table.with_columns(
        seconds(table, "start", path), seconds(table, "end", path), numbers(table, "score", path)
    )
    return _with_options(
        table.with_columns(pl.col("query", "recording").cast(pl.Categorical)), path
    )


def _json_lines(path: Path) -> pl.DataFrame:
    decoder, rows = msgspec.json.Decoder(_JsonHit), []
    for line, text in enumerate(read_text(path).split("\n"), 1):
        try:
            if text.strip():
                rows.append((*msgspec.structs.astuple(decoder.decode(text)), line))
        except msgspec.DecodeError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
    schema = {**REQUIRED, **dict.fromkeys(OPTIONAL, pl.String()), "line": pl.UInt32()}
    return _with_options(pl.DataFrame(rows, schema, orient="row"), path)


def _from_attributes(path: Path, table: pl.DataFrame) -> pl.DataFrame:
    start, duration, score = (numbers(table, name, path) for name in ("tbeg", "dur", "score"))
    return _with_options(table, path).select(
        "line",
        "channel",
        "decision",
        score,
        recording=pl.col("file").cast(pl.Categorical),
        start=start,
        end=start + duration,
    )


def _with_options(table: pl.DataFrame, path: Path) -> pl.DataFrame:
    """`OPTIONAL` columns, from text."""
    if "channel" in table:
        channel = table["channel"].cast(pl.UInt16, strict=False)
        wrong = channel.is_null() & table["channel"].is_not_null()
        refuse(table, wrong, path, "channel '{channel}' is not a channel's number")
        table = table.with_columns(channel)
    if "decision" in table:
        spellings = table["decision"].drop_nulls().unique()
        yes, no = (
            pl.col("decision").is_in([s for s in spellings if s.strip().upper() in words])
            for words in (("YES", "TRUE"), ("NO", "FALSE"))
        )
        refuse(table, ~(yes | no), path, "decision '{decision}' is neither YES nor NO")
        table = table.with_columns(yes)
    if "probability" in table:
        # Another program's column of that name may hold anything, and then counts as none.
        given = table["probability"].cast(pl.Float64, strict=False)
        is_usable = given.is_between(0, 1).all(ignore_nulls=False)
        table = table.with_columns(given) if is_usable else table.drop("probability")
    return table
