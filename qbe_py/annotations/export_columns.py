"""Which column holds what, in the text that ELAN, Praat and Audacity export.

| Program | Columns |
| --- | --- |
| Audacity | start, end, label, and no header |
| ELAN | tier, participant, each time in up to four forms, label, perhaps the EAF, and no header |
| ELAN, a column a tier | A header such as `Begin Time - ss.msec`, the tiers' names, and `File` |
| Praat | The header `tmin`, `tier`, `text`, `tmax` |
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from qbe_py import headings
from qbe_py.annotations.labels import TIERED
from qbe_py.errors import InputError

_TIME_FORMS = {
    "clock": re.compile(r"\d+:\d\d:\d\d([.,]\d+)?"),
    "whole": re.compile(r"\d+"),
    "decimal": re.compile(r"-?\d+([.,]\d*)?([eE][-+]?\d+)?"),
    "frames": re.compile(r"\d+:\d\d:\d\d[:;]\d+"),
}
_SAMPLE = 200
_TIME_HEADING = re.compile(
    r'([^\t,;"]+) - (hh:mm:ss\.ms|ss\.msec|msec|PAL|NTSC|hh:mm:ss:ff)(?![^\t,;"])'
)
_NOT_A_TIER = re.compile(r"(?i)(begin time|end time|duration) - .*|file( path| name)?|line")


class Columns(NamedTuple):
    """Which cell of a line holds what."""

    places: dict[str, int]
    """Of the times, and of any `tier`, `participant` and `file`."""
    labels: dict[str, int]
    """Of the labels, by the name of their tier. With a column `tier` there is one."""
    milliseconds: set[str]
    separator: str
    header_line: int = 0
    blank: str = ""
    """What stands for no label."""


def find_columns(path: Path, text: str, synonyms: Mapping[str, Sequence[str]]) -> Columns | None:
    """The columns of an export, or None if the text is another kind of table."""
    names = {**synonyms, "tier": ("tier name",), "participant": (), "path": ("file path",)}
    headers = []
    for required in ("start", "term"):
        with suppress(InputError):
            headers.append(headings.find_header(path, text, [required], names))
    # A label or a sentence may hold the word "start" or "text". A header comes first, and holds
    # no times.
    for header in sorted(headers, key=lambda header: (header.separator == " ", header.line)):
        if sum(bool(_time_form([cell])) for cell in header.cells) < 2:
            headings.check_header(path, header, names)
            rows = _sample(text, header.separator)[header.line :]
            return _headed_columns(header, rows) if _heads_an_export(header, rows) else None
    return _bare_columns(path, text)


def in_english(text: str) -> str:
    """ELAN heads the times in the language of its menus, but always in the same order."""
    lines = text.split("\n", headings.HEADER_WITHIN)
    for number, line in enumerate(lines[: headings.HEADER_WITHIN]):
        names = list(dict.fromkeys(name for name, _ in _TIME_HEADING.findall(line)))
        if len(names) in (2, 3) and not any("begin time" in name.lower() for name in names):
            for name, english in zip(names, ("Begin Time", "End Time", "Duration"), strict=False):
                lines[number] = lines[number].replace(f"{name} - ", f"{english} - ")
            return "\n".join(lines)
    return text


def cells_of(line: str, separator: str) -> list[str]:
    """Each line is split alone, since neither ELAN nor Audacity escapes a quote between tabs."""
    if separator == " ":
        return line.split()
    cells = headings.split_line(line, separator)
    if separator == "\t" and line.count('"') % 2:
        cells = line.split(separator)
    return [cell.strip() for cell in cells]


def _sample(text: str, separator: str) -> list[list[str]]:
    """The cells of the first lines, which are enough to show the columns."""
    return [cells_of(line, separator) for line in text.split("\n", _SAMPLE)[:_SAMPLE]]


def is_annotation_file(cell: str) -> bool:
    return cell.lower().endswith(TIERED)


def _heads_an_export(header: headings.Header, rows: Sequence[Sequence[str]]) -> bool:
    """Whether times are given, and no column of terms beside one of audio files."""
    places = header.places
    if "start" not in places or "mark" in places:
        return False
    if " - " in header.cells[places["start"]]:
        return True
    if "file" in places:
        return places["file"] in _file_places(rows)
    return "query" not in places and any(any(row[places["start"] :][:1]) for row in rows)


def _file_places(rows: Sequence[Sequence[str]]) -> list[int]:
    """The columns that name EAFs or TextGrids. ELAN gives the name, and then the whole path."""
    return sorted({at for row in rows for at, cell in enumerate(row) if is_annotation_file(cell)})


def _headed_columns(header: headings.Header, rows: Sequence[Sequence[str]]) -> Columns:
    found = header.places
    places = {name: found[name] for name in (*headings.TIMES, "participant") if name in found}
    files = _file_places(rows) or [found[name] for name in ("file", "path") if name in found]
    places |= {"file": files[-1]} if files else {}
    if "tier" in found and "term" in found:
        places["tier"], labels = found["tier"], {"": found["term"]}
    else:
        labels = {
            cell.strip(): place
            for place, cell in enumerate(header.cells)
            if place not in (*places.values(), *files) and not _NOT_A_TIER.fullmatch(cell.strip())
        }
    blank = "?" if header.cells[found["start"]] == "tmin" else ""  # As Praat writes it.
    return Columns(places, labels, header.milliseconds, header.separator, header.line, blank)


def _bare_columns(path: Path, text: str) -> Columns | None:
    """The columns of lines with no header, from the form of their cells."""
    for separator in headings.SEPARATORS.strip(" "):
        rows = [r for r in _sample(text, separator) if len(r) >= 3 and any(r) and r[0] != "\\"]
        forms = [_time_form(column) for column in zip(*rows, strict=False)]
        files = _file_places(rows)
        # The label may be a number too, so the last cell before any file's name is no time.
        times = [at for at, form in enumerate(forms[: min([*files, len(forms)]) - 1]) if form]
        if len(times) >= 2:
            places, milliseconds = _time_places(path, rows, {at: forms[at] for at in times})
            before = min(times[0], places["start"])
            places |= dict(zip(("tier", "participant"), range(before), strict=False))
            places |= {"file": files[-1]} if files else {}
            return Columns(places, {"labels": times[-1] + 1}, milliseconds, separator)
    return None


def _time_form(column: Sequence[str]) -> str:
    """The form of time that the cells have, or "". One bad cell does not hide it."""
    fitting = {
        name: sum(bool(form.fullmatch(cell)) for cell in column)
        for name, form in _TIME_FORMS.items()
    }
    best = max(fitting, key=lambda name: fitting[name])
    return best if 2 * fitting[best] > len(column) else ""


def _time_places(
    path: Path, rows: Sequence[Sequence[str]], forms: dict[int, str]
) -> tuple[dict[str, int], set[str]]:
    """The places of the start and end, and their names if they are in milliseconds."""
    by_form = defaultdict(list)
    for place, form in forms.items():
        by_form[form].append(place)
    if list(forms) == [0, 1] and "frames" not in by_form:
        return {"start": 0, "end": 1}, set()
    for form in ("clock", "decimal", "whole"):
        places = by_form[form]
        if form == "whole" and len(places) > 2 and not _are_start_end_duration(rows, places[:3]):
            places = places[1:]  # The participant is a number.
        if len(places) >= 2:
            times = {"start": places[0], "end": places[1]}
            return times, set(times if form == "whole" else ())
    raise InputError(f"{path}: export begin and end times, in seconds, milliseconds or hh:mm:ss.ms")


def _are_start_end_duration(rows: Sequence[Sequence[str]], places: Sequence[int]) -> bool:
    cells = ([row[place] for place in places] for row in rows)
    numbers = (map(int, own) for own in cells if all(map(str.isdecimal, own)))
    return all(end - start == duration for start, end, duration in numbers)
