"""The one reader of text tables that people type, or save from a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from qbe_py.errors import InputError

SEPARATORS = "\t,;| "
HEADER_WITHIN = 50
"""Lines. Titles and notes may stand above the header."""


def read_text(path: Path) -> str:
    """A UTF-8 file in NFC, so that names compare equal wherever they were typed."""
    try:
        text = path.read_text(encoding="utf-8-sig")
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
) -> pl.DataFrame:
    """The named columns as trimmed strings, and each row's `line` in the file.

    Required cells are never empty. An empty optional cell is null, and an optional column that the
    file lacks is left out. `synonyms` gives a column's other headings, the preferred ones first.
    """
    text = read_text(path)
    names = {name: (name, *synonyms.get(name, ())) for name in (*required, *optional)}
    header, separator, headings = _find_header(path, text, required, names)
    places = _places(headings, names)
    for name, place in places.items():
        if headings.count(headings[place]) > 1:
            raise InputError(f"{path}, line {header}: two columns are headed '{name}'")
    for heading in headings:
        # To ignore "start (ms)" as an unknown column would silently change a row's meaning.
        for name in (
            _places([re.sub(r"(\(.*|ms|msec|min|samples)$", "", heading)], names).keys()
            - places.keys()
        ):
            raise InputError(f"{path}, line {header}: unknown unit in the heading of '{name}'")

    # Each copy of the text is dropped at once: the file may hold millions of hits.
    text = "".join(text.split("\n", header)[header:])
    if separator == " ":
        text, separator = re.sub(r'("[^"]*")|[ \t]+', _tab, re.sub(r"(?m)^ +", "", text)), "\t"
    text = separator.join([*map(str, range(len(headings))), "surplus\n"]) + text
    data = text.encode()
    del text
    cells = _cells(path, data, separator, header)
    del data
    for name in cells.columns[:-1]:
        # To look is cheaper than to copy a column that is already trim.
        if cells[name].str.contains(r"^(\s|$)|\s$").any():
            cells = cells.with_columns(pl.col(name).str.strip_chars().replace("", None))
    refuse(
        cells,
        pl.col("surplus").is_not_null(),
        path,
        f"more cells than the header's {len(headings)}. Quote a cell that holds the separator.",
    )
    table = cells.select(*(pl.nth(place).alias(name) for name, place in places.items()), "line")
    if table.select(pl.any_horizontal(pl.col(required).is_null()).any()).item():
        table = table.filter(
            cells.select(pl.any_horizontal(pl.exclude("line").is_not_null()))[:, 0]
        )
        for name in required:
            refuse(table, pl.col(name).is_null(), path, f"no value for '{name}'")
    return table


def refuse(table: pl.DataFrame, wrong: pl.Expr | pl.Series, path: Path, cause: str) -> None:
    """Raise for the first row that is `wrong`. `cause` may cite its cells, as `{column}`."""
    rows = table.filter(wrong)
    if len(rows):
        row = rows.row(0, named=True)
        raise InputError(f"{path}, line {row['line']}: {cause.format(**row)}")


def numbers(table: pl.DataFrame, column: str, path: Path) -> pl.Series:
    """A column as finite floats, with decimal points or commas. Empty cells stay null."""
    text = table[column]
    values = text.cast(pl.Float64, strict=False)
    if values.null_count() > text.null_count():
        grouped = text.str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$")
        if not (text.str.contains(",", literal=True) & ~grouped).any():
            cause = f"{column} '{{{column}}}' is ambiguous. Write a decimal point and no comma."
            refuse(table, grouped, path, cause)
        values = text.str.replace_many([",", "−"], [".", "-"]).cast(pl.Float64, strict=False)
    wrong = text.is_not_null() & ~values.is_finite().fill_null(False)
    refuse(table, wrong, path, f"{column} '{{{column}}}' is not a finite number")
    return values


def seconds(table: pl.DataFrame, column: str, path: Path) -> pl.Series:
    """A column of times, written as seconds, m:ss or h:mm:ss."""
    clock = table[column].str.extract_groups(r"^(?:(\d+):)?(\d+):([0-5]?\d(?:[.,]\d*)?)$")
    hours, minutes, rest = clock.struct.unnest()
    plain = rest.str.replace(",", ".").fill_null(table[column].str.replace(r"\s*s$", ""))
    values = numbers(table.with_columns(plain.alias(column)), column, path)
    refuse(table, values < 0, path, f"{column} '{{{column}}}' is negative")
    for part, unit in ((hours, 3600), (minutes, 60)):
        values += part.cast(pl.Float64).fill_null(0) * unit
    return values


def unguarded(cell: str) -> str:
    """Less the apostrophe that kept a spreadsheet from taking it for a formula, as in `'-ka`."""
    return re.sub(r"^'(?='*[=+\-@])", "", cell)


def _heading(cell: str) -> str:
    """'Start time (s)' and 'start_time' are the same heading."""
    cell = re.sub(r"[\s_]*[(\[_ ](s|secs?|seconds)[)\]]?$", "", cell.strip().casefold())
    return re.sub(r"""[\s_.:#"'-]""", "", cell).replace("[", "(")


def _places(headings: Sequence[str], names: Mapping[str, Sequence[str]]) -> dict[str, int]:
    places = {}
    for name, spellings in names.items():
        found = [heading for heading in map(_heading, spellings) if heading in headings]
        if found:
            places[name] = headings.index(found[0])
    return places


def _find_header(
    path: Path, text: str, required: Sequence[str], names: Mapping[str, Sequence[str]]
) -> tuple[int, str, list[str]]:
    """The line, separator and headings of the first line that has every required column."""
    lines = text[: csv.field_size_limit()].split("\n")[:HEADER_WITHIN]
    missing, prose = list(required), None
    for number, line in enumerate(lines, 1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator)) if line else []
            headings = [_heading(cell) for cell in (line.split() if separator == " " else cells)]
            places = _places(headings, names)
            lacking = [name for name in required if name not in places]
            if not lacking and separator != " ":
                return number, separator, headings
            # A title may mention every column, so spaces separate only as a last resort.
            if not lacking:
                prose = number, separator, headings
            missing = min(missing, lacking, key=len)
    if prose:
        return prose
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    raise InputError(
        f"{path}: no column is headed {' or '.join(map(repr, missing))}. "
        f"The table needs a header line with: {', '.join(required)}."
    )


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
