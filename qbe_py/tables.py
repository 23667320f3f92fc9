"""The one reader of text tables that people type, or save from a spreadsheet."""

import csv
import io
import json
import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from qbe_py.errors import InputError
from qbe_py.faults import OnFault, report
from qbe_py.headings import TIMES, check_header, find_header


def read_text(path: Path) -> str:
    """A Unicode file in NFC, so that names compare equal wherever they were typed."""
    try:
        data = path.read_bytes()
        # Praat's tables, and Excel's "Unicode text", are UTF-16.
        text = io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.")
    return unicodedata.normalize("NFC", text)


def read_table(
    path: Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    synonyms: Mapping[str, Sequence[str]] = {},
    *,
    blanks: bool = False,
    others: bool = False,
    on_fault: OnFault = None,
) -> pl.DataFrame:
    """The named columns as trimmed strings, and each row's `line` in the file.

    An empty cell is null, which a required column may hold only with `blanks`. An optional column
    that the file lacks is left out. `synonyms` gives a column's other headings, the preferred ones
    first. With `others`, the remaining columns follow, named as in `column 3, 'Notes'`.
    """
    text = read_text(path)
    names = {name: synonyms.get(name, ()) for name in (*required, *optional)}
    header = find_header(path, text, required, names)
    check_header(path, header, names)
    separator, width = header.separator, len(header.cells)

    # Each copy of the text is dropped at once: the file may hold millions of hits.
    text = "".join(text.split("\n", header.line)[header.line :])
    if separator == " ":
        text, separator = re.sub(r'("[^"]*")|[ \t]+', _tab, re.sub(r"(?m)^ +", "", text)), "\t"
    text = separator.join([*map(str, range(width)), "surplus\n"]) + text
    data = text.encode()
    del text
    cells = _cells(path, data, separator, header.line)
    del data
    for name in cells.columns[:-1]:
        # To look is cheaper than to copy a column that is already trim.
        if cells[name].str.contains(r"^(\s|$)|\s$").any():
            cells = cells.with_columns(pl.col(name).str.strip_chars().replace("", None))
    cause = f"more cells than the header's {width}. Quote a cell that holds the separator."
    cells = refuse(cells, pl.col("surplus").is_not_null(), path, cause, on_fault)
    if cells.select(pl.nth(header.places[required[0]]).has_nulls()).item():
        cells = cells.filter(pl.any_horizontal(pl.exclude("line").is_not_null()))
    columns = {name: pl.nth(place) for name, place in header.places.items()}
    columns |= {name: in_milliseconds(columns[name]) for name in header.milliseconds}
    columns["line"] = pl.col("line")
    for place, heading in enumerate(header.cells if others else ()):
        if place not in header.places.values():
            columns[f"column {place + 1}, '{heading.strip()}'"] = pl.nth(place)
    table = cells.select(**columns)
    for name in () if blanks else required:
        table = refuse(table, pl.col(name).is_null(), path, f"no value for '{name}'", on_fault)
    return table


def refuse(
    table: pl.DataFrame,
    wrong: pl.Expr | pl.Series,
    path: Path,
    cause: str,
    on_fault: OnFault = None,
) -> pl.DataFrame:
    """Report each row that is `wrong`, and give the rest. `cause` may cite cells, as `{column}`."""
    rows = table.filter(wrong)
    for row in rows.iter_rows(named=True):
        report(InputError(f"{path}, line {row['line']}: {cause.format(**row)}"), on_fault)
    return table.remove(wrong) if len(rows) else table


def numbers(table: pl.DataFrame, column: str, path: Path, on_fault: OnFault = None) -> pl.Series:
    """A column as finite floats, with decimal points or commas.

    Empty cells stay null, and those that `on_fault` is told of become NaN.
    """
    text = table[column]
    values = text.cast(pl.Float64, strict=False)
    if values.null_count() > text.null_count():
        grouped = text.str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$")
        if not (text.str.contains(",", literal=True) & ~grouped).any():
            cause = f"{column} '{{{column}}}' is ambiguous. Write a decimal point and no comma."
            refuse(table, grouped, path, cause)
        values = text.str.replace_many([",", "−"], [".", "-"]).cast(pl.Float64, strict=False)
    wrong = text.is_not_null() & ~values.is_finite().fill_null(False)
    refuse(table, wrong, path, f"{column} '{{{column}}}' is not a finite number", on_fault)
    return values.set(wrong, math.nan) if wrong.any() else values


def seconds(table: pl.DataFrame, column: str, path: Path, on_fault: OnFault = None) -> pl.Series:
    """A column of times, written as `1.5`, `1.5 s`, `1500 ms`, m:ss or h:mm:ss. See `numbers`."""
    text = table[column]
    clock = text.str.extract_groups(r"^(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d*)?)$")
    hours, minutes, rest = clock.struct.unnest()
    plain = rest.str.replace(",", ".").fill_null(text.str.replace(r"\s*(m?s|sec)$", ""))
    values = numbers(table.with_columns(plain.alias(column)), column, path, on_fault)
    negative = (values < 0).fill_null(False)
    refuse(table, negative, path, f"{column} '{{{column}}}' is negative", on_fault)
    for part, unit in ((hours, 3600), (minutes, 60)):
        values += part.cast(pl.Float64).fill_null(0) * unit
    values = (values / 1000).round(9).zip_with(text.str.ends_with("ms").fill_null(False), values)
    return values.set(negative, math.nan) if negative.any() else values


def with_spans(table: pl.DataFrame, path: Path, on_fault: OnFault = None) -> pl.DataFrame:
    """The rows whose `TIMES` can be read, with `start` and `end` in seconds, or both null."""
    table = table.with_columns(pl.lit(None, pl.String).alias(c) for c in TIMES if c not in table)
    # A duration beside an end is not used, and so is not a fault.
    table = table.with_columns(pl.when(pl.col("end").is_null()).then("duration"))
    for name in TIMES:
        times = seconds(table, name, path, on_fault)
        table = table.with_columns(times).remove(times.is_nan())
    start, end = pl.col("start"), pl.col("end")
    table = table.with_columns(end.fill_null((start + pl.col("duration")).round(9)))
    cause = "give both start and end, or neither"
    return refuse(table, start.is_null() != end.is_null(), path, cause, on_fault)


def in_milliseconds(cells: pl.Expr) -> pl.Expr:
    """Cells with the unit that their heading gave, so that `seconds` reads them rightly."""
    return cells.str.replace(r"^([\d.,]+)$", "${1} ms")


def unguarded(cell: str) -> str:
    """Less the apostrophe that kept a spreadsheet from taking it for a formula, as in `'-ka`."""
    return re.sub(r"^'(?='*[=+\-@])", "", cell)


def _tab(match: re.Match[str]) -> str:
    return match[1] or "\t"


def _cells(path: Path, data: bytes, separator: str, header: int) -> pl.DataFrame:
    """The columns of CSV `data`, whose first line stands for line `header`, then `line`."""
    try:
        cells = pl.read_csv(
            data, separator=separator, infer_schema=False, truncate_ragged_lines=True
        )
    except pl.exceptions.ComputeError:
        line = header - 1 + _stray_quote(data.decode(), separator)
        raise InputError(
            f'{path}, line {line}: a stray quote. Put the cell in quotes and double its own: "a""b"'
        ) from None
    lines = pl.int_range(pl.len()) + header + 1
    if b'"' in data:
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        lines += breaks.cum_sum() - breaks
    return cells.with_columns(line=lines)


def _stray_quote(text: str, separator: str) -> int:
    """The line of the first row whose quotes do not pair up, which polars does not report."""
    reader, line = csv.reader(io.StringIO(text), delimiter=separator, strict=True), 1
    lines = text.split("\n")
    try:
        for _ in reader:
            if "".join(lines[line - 1 : reader.line_num]).count('"') % 2:
                break
            line = reader.line_num + 1
    except csv.Error:
        pass
    return line
