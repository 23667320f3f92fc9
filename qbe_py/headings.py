"""Finding a table's header line, and its columns under the names that people give them."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from qbe_py.errors import InputError

SEPARATORS = "\t,;| "
HEADER_WITHIN = 50
"""Lines. Titles and notes may stand above the header."""
TIMES = {
    "start": ("start time", "begin", "begin time", "onset", "from", "tmin", "xmin", "tbeg"),
    "end": ("end time", "stop", "stop time", "offset", "to", "tmax", "xmax", "tend"),
    "duration": ("dur",),
}
"""The columns whose heading may end with a unit, and their usual synonyms."""

# What may follow the name in a time's heading, as `_key` leaves it.
_SECONDS = re.compile(r"(\(?in|\()?(s|secs?|seconds|(h*m+)?ss(ms|msec|m+|s+)?|h+m+s+)?\)?")
_MILLISECONDS = re.compile(r"(\(?in|\()?(ms|msecs?|millis|millisec(ond)?s?)\)?")
_PLURAL = re.compile(r"(\(s\))?")
_OTHER_UNIT = re.compile(r"\(.*|(in)?(min(ute)?s?|samples?|frames?|pal.*|ntsc|smpte|h+m+s+f+)")


class Header(NamedTuple):
    line: int
    separator: str
    cells: list[str]
    places: dict[str, int]
    """Where each wanted column is among the cells."""
    milliseconds: set[str]
    """The times that are headed as being in that unit."""


def find_header(
    path: Path, text: str, required: Sequence[str], names: Mapping[str, Sequence[str]]
) -> Header:
    """The first line that has every required column. `names` has each column's synonyms."""
    lines = text[: csv.field_size_limit()].split("\n", HEADER_WITHIN)[:HEADER_WITHIN]
    missing, prose = list(required), None
    for number, line in enumerate(lines, 1):
        for separator in SEPARATORS:
            cells = line.split() if separator == " " else split_line(line, separator)
            header = _header(number, separator, cells, names)
            lacking = [name for name in required if name not in header.places]
            if not lacking and separator != " " and not _is_word_of_list(header, lines):
                return header
            # A title may mention every column, so spaces separate only as a last resort.
            if not lacking and separator == " " and len(set(header.places.values())) > 1:
                prose = header
            missing = min(missing, lacking or missing, key=len)
    if prose:
        return prose
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    others = ", ".join(names.get(missing[0], ())[:3])
    raise InputError(
        f"{path}: no column is headed {' or '.join(map(repr, missing))}. "
        f"The table needs a header line with: {', '.join(required)}."
        + f" '{missing[0]}' may also be headed: {others}."
        * bool(others)
    )


def check_header(path: Path, header: Header, names: Mapping[str, Sequence[str]]) -> None:
    """Refuse a column that is there twice, and a time that is only in a unit that is not read."""
    keys = [_key(cell) for cell in header.cells]
    where = f"{path}, line {header.line}"
    for name, place in header.places.items():
        if keys.count(keys[place]) > 1:
            raise InputError(f"{where}: two columns are headed '{name}'")
    for name in names.keys() & TIMES.keys() - header.places.keys():
        if (other := _place(keys, (name, *names[name]), _OTHER_UNIT)) is not None:
            raise InputError(
                f"{where}: unknown unit in the heading '{header.cells[other]}'. "
                "Give times in seconds, milliseconds or h:mm:ss."
            )


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator), [])


def _header(
    line: int, separator: str, cells: list[str], names: Mapping[str, Sequence[str]]
) -> Header:
    keys = [_key(cell) for cell in cells]
    places, milliseconds = {}, set()
    for name, synonyms in names.items():
        spellings = name, *synonyms
        place = _place(keys, spellings, _SECONDS if name in TIMES else _PLURAL)
        if place is None and name in TIMES:
            place = _place(keys, spellings, _MILLISECONDS)
            milliseconds.add(name)
        if place is not None:
            places[name] = place
    return Header(line, separator, cells, places, milliseconds & places.keys())


def _is_word_of_list(header: Header, lines: Sequence[str]) -> bool:
    """Whether a lone synonym stands below other lines, as `name` does in a list with no header."""
    above = any(line.strip() for line in lines[: header.line - 1])
    return above and len(header.cells) == 1 and _key(header.cells[0]) not in header.places


def _place(keys: Sequence[str], spellings: Sequence[str], ending: re.Pattern[str]) -> int | None:
    """The first heading that is a spelling followed by `ending`, for the first such spelling."""
    for spelling in map(_key, spellings):
        for place, key in enumerate(keys):
            if key.startswith(spelling) and ending.fullmatch(key, len(spelling)):
                return place
    return None


def _key(cell: str) -> str:
    """'Start time' and 'start_time' are the same heading."""
    return re.sub(r"""[\s_.:#"'/-]""", "", cell.casefold()).replace("[", "(").replace("]", ")")
