"""Tiers that ELAN, Praat and Audacity have exported as text, one annotation a line.

| Program | Columns |
| --- | --- |
| Audacity | start, end, label, and no header |
| ELAN | tier, participant, each time in up to four forms, label, perhaps the EAF, and no header |
| ELAN, a column a tier | A header such as `Begin Time - ss.msec`, the tiers' names, and `File` |
| Praat | The header `tmin`, `tier`, `text`, `tmax` |
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import polars as pl

from qbe_py import tables
from qbe_py.annotations.elan import media_link
from qbe_py.annotations.labels import TIERED
from qbe_py.annotations.tiers import Annotations, Interval, Link, Tier
from qbe_py.errors import InputError
from qbe_py.faults import OnFault

_TIME_FORMS = {
    "clock": re.compile(r"\d+:\d\d:\d\d([.,]\d+)?"),
    "whole": re.compile(r"\d+"),
    "decimal": re.compile(r"-?\d+([.,]\d*)?([eE][-+]?\d+)?"),
    "frames": re.compile(r"\d+:\d\d:\d\d[:;]\d+"),
}
_SAMPLE = 200
_MEDIA_LINE = re.compile(r"#(.+) -- offset: (-?\d+)(,.*)?")
_TIME_HEADING = re.compile(
    r'([^\t,;"]+) - (hh:mm:ss\.ms|ss\.msec|msec|PAL|NTSC|hh:mm:ss:ff)(?![^\t,;"])'
)
_ANNOTATION_ID = re.compile(r"\s+\[a(nn)?\d+\]$")
_NOT_A_TIER = re.compile(r"(?i)(begin time|end time|duration) - .*|file( path| name)?|line")


class _Layout(NamedTuple):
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


def read_export(
    path: Path, synonyms: Mapping[str, Sequence[str]], on_fault: OnFault = None
) -> list[Annotations] | None:
    """The annotations of each session in an export, or None if the file is another kind of table.

    `synonyms` has the headings of the label (`term`), and of the columns that such tables have.
    """
    text = _in_english(tables.read_text(path))
    layout = _layout(path, text, synonyms)
    if layout is None:
        return None
    rows, links = _rows(path, text, layout)
    schema = dict.fromkeys([*layout.places, "file", "tier", "participant"], pl.String)
    table = pl.DataFrame(rows, {**schema, "line": pl.Int64, "label": pl.String})
    table = table.with_columns(tables.in_milliseconds(pl.col(name)) for name in layout.milliseconds)
    table = tables.with_spans(table, path, on_fault)
    table = tables.refuse(table, pl.col("start").is_null(), path, "'{label}' has no time", on_fault)
    return [
        Annotations(path, list(_tiers(own)), [media_link(path.parent, file)] if file else links)
        for (file,), own in table.group_by("file", maintain_order=True)
    ] or [Annotations(path, [], links)]


def _in_english(text: str) -> str:
    """ELAN heads the times in the language of its menus, but always in the same order."""
    lines = text.split("\n", tables.HEADER_WITHIN)
    for number, line in enumerate(lines[: tables.HEADER_WITHIN]):
        names = list(dict.fromkeys(name for name, _ in _TIME_HEADING.findall(line)))
        if len(names) in (2, 3) and not any("begin time" in name.lower() for name in names):
            for name, english in zip(names, ("Begin Time", "End Time", "Duration"), strict=False):
                lines[number] = lines[number].replace(f"{name} - ", f"{english} - ")
            return "\n".join(lines)
    return text


def _tiers(table: pl.DataFrame) -> Iterator[Tier]:
    for (name, participant), own in table.group_by("tier", "participant", maintain_order=True):
        intervals = [Interval(*row) for row in own.select("start", "end", "label").iter_rows()]
        points = len(table) > len(own) and all(start == end for start, end, _ in intervals)
        yield Tier(name, intervals, participant=participant or "", points=points)


def _rows(path: Path, text: str, layout: _Layout) -> tuple[list[dict[str, object]], list[Link]]:
    """A row for each label, and the media that the lines between them name."""
    rows: list[dict[str, object]] = []
    links, session = [], None
    for number, line in enumerate(text.split("\n"), 1):
        cells = dict(enumerate(_cells(line, layout.separator)))
        if media := _MEDIA_LINE.fullmatch(cells.get(0, "")):
            links.append(media_link(path.parent, media[1], offset=int(media[2]) / 1000))
        elif len(cells) == 1 and _is_annotation_file(cells[0]):
            session = cells[0]
        # After a label, Audacity may give its range of frequencies on a line that starts with "\".
        elif number > layout.header_line and cells.get(0) != "\\":
            row = {name: cells[place] for name, place in layout.places.items() if cells.get(place)}
            rows += [
                {"tier": tier, "file": session, "line": number, **row}
                | {"label": _ANNOTATION_ID.sub("", cells[place])}
                for tier, place in layout.labels.items()
                if cells.get(place, "") not in ("", layout.blank)
            ]
    return rows, links


def _cells(line: str, separator: str) -> list[str]:
    """Each line is split alone, since neither ELAN nor Audacity escapes a quote between tabs."""
    if separator == " ":
        return line.split()
    cells = tables.split_line(line, separator)
    if separator == "\t" and line.count('"') % 2:
        cells = line.split(separator)
    return [cell.strip() for cell in cells]


def _sample(text: str, separator: str) -> list[list[str]]:
    """The cells of the first lines, which are enough to show a layout."""
    return [_cells(line, separator) for line in text.split("\n", _SAMPLE)[:_SAMPLE]]


def _is_annotation_file(cell: str) -> bool:
    return cell.lower().endswith(TIERED)


def _layout(path: Path, text: str, synonyms: Mapping[str, Sequence[str]]) -> _Layout | None:
    names = {**synonyms, "tier": ("tier name",), "participant": (), "path": ("file path",)}
    headers = []
    for required in ("start", "term"):
        with suppress(InputError):
            headers.append(tables.find_header(path, text, [required], names))
    # A label or a sentence may hold the word "start" or "text". A header comes first, and holds
    # no times.
    for header in sorted(headers, key=lambda header: (header.separator == " ", header.line)):
        if sum(bool(_time_form([cell])) for cell in header.cells) < 2:
            tables.check_header(path, header, names)
            rows = _sample(text, header.separator)[header.line :]
            return _headed_layout(header, rows) if _heads_an_export(header, rows) else None
    return _bare_layout(path, text)


def _heads_an_export(header: tables.Header, rows: Sequence[Sequence[str]]) -> bool:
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
    return sorted({at for row in rows for at, cell in enumerate(row) if _is_annotation_file(cell)})


def _headed_layout(header: tables.Header, rows: Sequence[Sequence[str]]) -> _Layout:
    found = header.places
    places = {name: found[name] for name in (*tables.TIMES, "participant") if name in found}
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
    return _Layout(places, labels, header.milliseconds, header.separator, header.line, blank)


def _bare_layout(path: Path, text: str) -> _Layout | None:
    """The layout of lines with no header, from the form of their cells."""
    for separator in tables.SEPARATORS.strip(" "):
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
            return _Layout(places, {"labels": times[-1] + 1}, milliseconds, separator)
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
