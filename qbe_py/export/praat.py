"""Tiers as a new Praat TextGrid, or added to a copy of an existing one."""

from pathlib import Path

import polars as pl

from qbe_py.annotations import textgrid
from qbe_py.annotations.tiers import Interval, Tier
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import probe
from qbe_py.corpora.examples import OVERRUN
from qbe_py.errors import InputError
from qbe_py.export.tiers import Tiers, hit_tiers, renamed


def write_textgrid(hits: pl.DataFrame, out: Path, recording: Clip) -> None:
    new_textgrid(hit_tiers(hits, _duration(recording)), out, recording)


def new_textgrid(tiers: Tiers, out: Path, recording: Clip) -> None:
    """Writes a grid as long as the recording, or as its tiers if they are longer."""
    _write_with(textgrid.Grid(0, _duration(recording) or 0.001, []), tiers, out)


def extend_textgrid(source: Path, tiers: Tiers, out: Path) -> None:
    """Writes a copy of `source` with further tiers, whose times are on that grid's own clock."""
    grid = textgrid.read_textgrid(source)
    if faults := [fault for tier in grid.tiers for fault in tier.faults]:
        raise InputError(f"{faults[0]}. A copy would lose that, so mend the file first")
    _write_with(grid, tiers, out)


def _write_with(grid: textgrid.Grid, tiers: Tiers, out: Path) -> None:
    """The grid grows if it must. The tiers that it had keep their own start and end."""
    added = [
        Tier(name, [_in_seconds(*interval, grid.end) for interval in intervals])
        for name, intervals in renamed(tiers, (tier.name for tier in grid.tiers)).items()
    ]
    times = [time for tier in added for *edges, _ in tier.intervals for time in edges]
    start, end = min([grid.start, *times]), max([grid.end, *times])
    textgrid.write_textgrid(textgrid.Grid(start, end, [*grid.tiers, *added]), out)


def _in_seconds(first: int, last: int, label: str, grid_end: float) -> Interval:
    """An interval that passes the grid's end only by rounding stops there."""
    start, end = first / 1000, last / 1000
    barely_past = start < grid_end < end <= grid_end + OVERRUN
    return Interval(start, grid_end if barely_past else end, label)


def _duration(recording: Clip) -> float | None:
    try:
        return probe(Path(recording.path)).duration
    except InputError:
        # An index outlives its audio, and Praat pairs a sound with a shorter grid.
        return recording.end
