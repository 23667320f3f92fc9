"""NIST's time-marked formats, CTM and RTTM: one word or phone a line."""

from pathlib import Path

import polars as pl

from qbe_py.tables import numbers, read_text, refuse

_RTTM_TYPES = (
    "SEGMENT NOSCORE NO_RT_METADATA LEXEME NON-LEX NONLEX NON-SPEECH NONSPEECH FILLER EDIT IP SU "
    "CB A/P SPEAKER SPKR-INFO"
)


def read_ctm(path: Path) -> pl.DataFrame:
    lines = _fields(path, "recording", "channel", "start", "duration", "label", "confidence")
    form = "a CTM line is: recording channel start duration label"
    refuse(lines, pl.col("label").is_null(), path, f"too few fields; {form}")
    refuse(
        lines,
        ~pl.col("confidence").str.contains(r"(?i)^([-+]?[\d.,]+(e[-+]?\d+)?|<?na>?|;;.*)$"),
        path,
        f"'{{confidence}}' follows the label and is no confidence; {form}, none with spaces",
    )
    return _labels(lines, path)


def read_rttm(path: Path) -> pl.DataFrame:
    """The LEXEME lines, with two more columns: `subtype` (such as `lex` or `fp`) and `speaker`."""
    names = ("type", "recording", "channel", "start", "duration", "label", "subtype", "speaker")
    lines = _fields(path, *names)
    kind = pl.col("type").str.to_uppercase()
    refuse(lines, ~kind.is_in(_RTTM_TYPES.split()), path, "'{type}' is not a type of RTTM line")
    lines = lines.filter(kind == "LEXEME")
    form = "a word's line starts: LEXEME recording channel start duration label"
    refuse(lines, pl.col("label").is_null(), path, f"too few fields; {form}")
    return _labels(lines, path).with_columns(lines.select("subtype", "speaker"))


def _fields(path: Path, *names: str) -> pl.DataFrame:
    text = pl.col("text")
    # Where tabs separate, a name may hold spaces.
    fields = (
        pl.when(text.str.count_matches("\t", literal=True) >= 4)
        .then(text.str.extract_all(r"\S(?:[^\t]*\S)?"))
        .otherwise(text.str.extract_all(r"\S+"))
    )
    return (
        pl.DataFrame({"text": read_text(path).split("\n")})
        .with_row_index("line", 1)
        .filter(~text.str.contains(r"^\s*(;;|#|$)"))
        .select("line", fields)
        .select(
            "line",
            *(text.list.get(i, null_on_oob=True).alias(name) for i, name in enumerate(names)),
        )
    )


def _labels(lines: pl.DataFrame, path: Path) -> pl.DataFrame:
    channel = lines["channel"].str.to_uppercase().replace({"A": "1", "B": "2"})
    channel = channel.cast(pl.UInt16, strict=False)
    refuse(lines, channel.is_null(), path, "channel '{channel}' is not a number, A or B")
    start, duration = numbers(lines, "start", path), numbers(lines, "duration", path)
    refuse(lines, (start < 0) | (duration < 0), path, "a negative time")
    return lines.select(
        "recording",
        channel.cast(pl.Int64),
        start,
        (start + duration).round(9).alias("end"),
        "label",
    )
