"""Tables whose rows each give a label to a file, or to a span of one."""

import logging
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from os.path import isfile
from pathlib import Path
from typing import Any

import polars as pl
from msgspec.structs import replace

from qbe_py.audio.clip import Clip
from qbe_py.audio.discover import AUDIO_SUFFIXES, discover
from qbe_py.corpora.examples import OVERRUN, Finder, Labelled, Mark, check_order, span_of
from qbe_py.corpora.names import Names
from qbe_py.corpora.split import child
from qbe_py.errors import InputError
from qbe_py.faults import OnFault, reporting
from qbe_py.tables import numbers, read_table, seconds, unguarded, with_spans

log = logging.getLogger(__name__)

_MARKS: dict[str, Mark] = {
    "": "",
    **dict.fromkeys(("right", "correct", "yes", "y", "true"), "right"),
    **dict.fromkeys(("wrong", "incorrect", "no", "n", "false"), "wrong"),
}
_TIME_HEADING = re.compile(
    r"(?i)time|start|begin|onset|offset|(?<![a-z])(end|stop|t_?[012]|in|out|m?sec|ms)(?![a-z])"
)


def read_rows(
    path: Path,
    synonyms: Mapping[str, Sequence[str]],
    archive: Names,
    channel: int | None,
    on_fault: OnFault,
) -> list[Labelled]:
    """The rows, in order. A clip is named by its `query` cell, or else as its file is."""
    optional = [name for name in synonyms if name != "term"]
    table = read_table(
        path, ["term"], optional, synonyms, blanks=True, others=True, on_fault=on_fault
    )
    others = table.drop(*synonyms, "line", strict=False)
    # The recordings of hits are those of the archive, whatever lies beside their table.
    of_hits = "score" in table or "mark" in table
    beside = _folders_beside(path, ["queries"] if of_hits else ["queries", "audio"])
    finder = Finder(path.parent, [*beside, archive], channel)
    table = _with_files(table, path, finder)
    if not table["file"].count():
        _refuse_unread_files(others, path)
    if "start" not in table:
        _refuse_unread_times(others, table["file"], path, finder)
    table = table.with_columns(pl.lit(None, pl.String).alias(c) for c in optional if c not in table)
    table = with_spans(_judged(table, path), path, on_fault)
    channels = numbers(table, "channel", path, on_fault)
    rows = []
    for row in table.with_columns(channels).remove(channels.is_nan()).iter_rows(named=True):
        with reporting(on_fault):
            rows.append(_labelled(row, f"{path}, line {row['line']}", finder))
    return rows


def _folders_beside(path: Path, names: Sequence[str]) -> list[Names]:
    folders = (child(path.parent, name) for name in names)
    return [Names(discover(folder).clips) for folder in folders if folder and folder.is_dir()]


def _with_files(table: pl.DataFrame, path: Path, finder: Finder) -> pl.DataFrame:
    """The table with a column `file`, which `query` fills in if that names files."""
    if bare := "file" not in table:
        table = table.with_columns(file=pl.lit(None, pl.String))
    elif "query" in table and table["query"].equals(table["term"]):
        return table.drop("query")
    if "query" in table:
        names = table.filter(pl.col("file").is_null())["query"].drop_nulls()
        files = (finder.file(name.rpartition("@")[0] or name, str(path)) for name in names)
        if any(files) or (
            bare and not names.equals(table["term"]) and child(path.parent, "queries")
        ):
            return table.with_columns(file=pl.coalesce("file", "query"))
    return table


def _judged(table: pl.DataFrame, path: Path) -> pl.DataFrame:
    """Less the hits that have no mark, in a hits file that is being marked."""
    unmarked = table["score"].is_not_null() & table["mark"].is_null()
    if table["mark"].count() and unmarked.any():
        log.info(f"{path}: {unmarked.sum():,} hits have no mark, and are not taken as examples")
        return table.remove(unmarked)
    return table


def _labelled(row: dict[str, Any], where: str, finder: Finder) -> Labelled:
    text = " ".join(unguarded(row["term"] or "").split())
    where += f": '{text[:40]}'" if text else ""
    mark = _MARKS.get((row["mark"] or "").casefold())
    if mark is None:
        raise InputError(f"{where}: the mark '{row['mark']}' is not right, wrong or empty")
    if row["file"] is None and (mark or row["start"] is not None):
        raise InputError(f"{where}: no value for 'file'")
    if row["file"] is None and text and not any(map(str.isalnum, text)):
        raise InputError(f"{where}: has neither a file nor letters to search by")
    clip = _clip(row, where, finder, bool(mark)) if row["file"] else None
    return Labelled(text, clip, where, mark, spelling=unguarded(row["spelling"] or ""))


def _clip(row: dict[str, Any], where: str, finder: Finder, marked: bool) -> Clip:
    channel = row["channel"]
    if channel is not None and (channel < 1 or channel % 1):
        raise InputError(f"{where}: channels are counted from 1")
    clip = finder.named(unguarded(row["file"]), where)
    if row["start"] is not None:
        if clip.end is not None:
            raise InputError(f"{where}: times are given both after the file and in columns")
        clip = span_of(clip, row["start"], row["end"])
    if marked and not isfile(clip.path):  # noqa: PTH113
        # An index outlives its audio, and holds what a mark needs.
        check_order(clip, where)
    else:
        clip = finder.checked(clip, where, channel and int(channel))
    return replace(clip, name=row["query"] or clip.name)


def _refuse_unread_files(others: pl.DataFrame, path: Path) -> None:
    """Refuse an unknown column that names audio: without it, the terms would count as typed."""
    audio = "(?i)(" + "|".join(map(re.escape, AUDIO_SUFFIXES)) + ")(@.*)?$"
    for cells in others:
        if 2 * cells.str.contains(audio).sum() > cells.count():
            raise InputError(
                f"{path}: there seem to be recordings in {cells.name}. Head the column 'file', or "
                "remove it if the terms are to be searched by their spelling alone."
            )


def _refuse_unread_times(
    others: pl.DataFrame, files: pl.Series, path: Path, finder: Finder
) -> None:
    """Refuse unknown columns that look like times: without them, whole files would be taken."""
    spans = files.str.contains(r"@[\d\s.:,]+[-–][\d\s.:,]+$")
    whole = ~spans.fill_null(files.count() > 0)
    if others.is_empty() or not whole.any():
        return
    others, files = others.filter(whole), files.filter(whole)
    times = {name: _as_times(others[name], path) for name in others.columns}
    headed = [name for name in times if times[name] is not None and _TIME_HEADING.search(name)]
    paired = (
        [first, second]
        for (first, starts), (second, ends) in pairwise(times.items())
        if starts is not None and ends is not None and _are_spans(starts, ends, files, finder)
    )
    if suspects := headed or next(paired, []):
        raise InputError(
            f"{path}: there seem to be times in {' and '.join(suspects)}. Head the columns "
            "'start' and 'end', or remove them if the files are to be taken whole."
        )


def _as_times(cells: pl.Series, path: Path) -> pl.Series | None:
    """The column in seconds, if most of it reads as times. A count of frames is dropped."""
    plain = cells.str.replace(r"^(\d+:\d\d:\d\d)[:;]\d+$", "${1}").str.replace(",", ".")
    table = plain.to_frame("time").with_row_index("line")
    times = seconds(table, "time", path, on_fault=lambda _: None).fill_nan(None)
    return times if 2 * times.count() > cells.count() else None


def _are_spans(starts: pl.Series, ends: pl.Series, files: pl.Series, finder: Finder) -> bool:
    """Whether the pairs rise, and either part one file among rows or lie within their files."""
    if files.has_nulls() or not (starts <= ends).all() or not (starts < ends).any():
        return False
    if files.is_duplicated().any():
        return True
    with suppress(InputError):
        for file, end in zip(files, ends.fill_null(0), strict=True):
            if end > finder.probe(Path(finder.named(file, "").path)).duration + OVERRUN:
                return False
    return True
