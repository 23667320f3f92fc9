"""Praat's TextGrid files: read in every form that Praat saves, and written in the long one."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from qbe_py.annotations.praat import BinaryValues, Values, open_values
from qbe_py.annotations.tiers import Interval, Tier
from qbe_py.errors import InputError
from qbe_py.files import replacing

_CHRONOLOGICAL = "Praat chronological TextGrid text file"


class Grid(msgspec.Struct, frozen=True):
    start: float
    end: float
    tiers: Sequence[Tier]


def read_textgrid(path: Path) -> Grid:
    """Every tier, with the labels and times that Praat shows."""
    values = open_values(path)
    try:
        kind = values.class_name()
        if kind.startswith("ooTextFile") and not isinstance(values, BinaryValues):
            kind = values.class_name()
    except InputError:
        raise InputError(f"{path}: not a TextGrid: it does not begin as Praat's files do") from None
    if kind == _CHRONOLOGICAL:
        return _chronological(values)
    if kind.partition(" ")[0] != "TextGrid":
        raise InputError(f"{path}: holds a '{kind[:40]}'. Save the TextGrid alone, from Praat")
    start, end = values.number(), values.number()
    tiers = []
    for _ in range(values.count() if values.exists() else 0):
        tier = _empty_tier(values)
        intervals = [_interval(values, tier) for _ in range(values.count())]
        tiers.append(replace(tier, intervals=intervals))
    if tiers and not values.at_end():
        fault = values.fault("what follows is left out, as in Praat: a `size` is too small")
        tiers[-1] = replace(tiers[-1], faults=[str(fault)])
    return Grid(start, end, tiers)


def _chronological(values: Values) -> Grid:
    """The form that names all tiers first, and then gives each interval its tier's number."""
    start, end = values.number(), values.number()
    tiers = [_empty_tier(values) for _ in range(values.count())]
    intervals: list[list[Interval]] = [[] for _ in tiers]
    while not values.at_end():
        number = values.count()
        if not 1 <= number <= len(tiers):
            raise values.fault(f"there is no tier {number}")
        intervals[number - 1].append(_interval(values, tiers[number - 1]))
    filled = [replace(tier, intervals=own) for tier, own in zip(tiers, intervals, strict=True)]
    return Grid(start, end, filled)


def _empty_tier(values: Values) -> Tier:
    kind = values.class_name().partition(" ")[0]
    if kind not in ("IntervalTier", "TextTier"):
        raise values.fault(f"'{kind[:40]}' is not a kind of tier")
    name, domain = values.text(), (values.number(), values.number())
    return Tier(name, (), points=kind == "TextTier", domain=domain)


def _interval(values: Values, tier: Tier) -> Interval:
    start = values.number()
    return Interval(start, start if tier.points else values.number(), values.text())


def write_textgrid(grid: Grid, path: Path) -> None:
    """Write UTF-8 text, with blank intervals in the gaps. A tier's intervals must not overlap."""
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', ""]
    lines += _fields(0, xmin=grid.start, xmax=grid.end)
    lines += ["tiers? <exists>", f"size = {len(grid.tiers)}", "item []:"]
    for number, tier in enumerate(grid.tiers, 1):
        lines += [f"    item [{number}]:", *_tier_lines(tier, grid)]
    with replacing(path) as scratch:
        scratch.write_text("\n".join(lines) + "\n", encoding="utf-8")


def _tier_lines(tier: Tier, grid: Grid) -> Iterator[str]:
    low, high = tier.domain or (grid.start, grid.end)
    kind, items = ("TextTier", "points") if tier.points else ("IntervalTier", "intervals")
    intervals = sorted(tier.intervals, key=lambda interval: interval.start)
    if not tier.points:
        intervals = list(_without_gaps(intervals, low, high))
    yield from _fields(2, **{"class": kind}, name=tier.name, xmin=low, xmax=high)
    yield f"        {items}: size = {len(intervals)}"
    for number, (start, end, label) in enumerate(intervals, 1):
        yield f"        {items} [{number}]:"
        if tier.points:
            yield from _fields(3, number=start, mark=label)
        else:
            yield from _fields(3, xmin=start, xmax=end, text=label)


def _without_gaps(intervals: Sequence[Interval], start: float, end: float) -> Iterator[Interval]:
    reached = start
    for interval in intervals:
        if interval.start > reached:
            yield Interval(reached, interval.start, "")
        yield interval
        reached = max(reached, interval.end)
    if reached < end:
        yield Interval(reached, end, "")


def _fields(depth: int, **fields: str | float) -> Iterator[str]:
    for name, value in fields.items():
        if isinstance(value, str):
            written = '"' + value.replace('"', '""') + '"'
        else:
            written = repr(float(value)).removesuffix(".0")
        yield f"{'    ' * depth}{name} = {written}"
