"""Tiers as a new Praat TextGrid."""

from pathlib import Path

import polars as pl
from praatio.textgrid import IntervalTier, Textgrid

from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import probe
from qbe_py.errors import InputError
from qbe_py.export.tiers import Tiers, hit_tiers
from qbe_py.files import replacing


def write_textgrid(hits: pl.DataFrame, out: Path, recording: Clip) -> None:
    new_textgrid(hit_tiers(hits, _duration(recording)), out, recording)


def new_textgrid(tiers: Tiers, out: Path, recording: Clip) -> None:
    """Writes a grid as long as the recording, or as its tiers if they are longer."""
    last = max((interval.end for tier in tiers.values() for interval in tier), default=1)
    duration = max(_duration(recording) or 0, last / 1000)
    grid = Textgrid(0, duration)
    for name, intervals in tiers.items():
        entries = [(start / 1000, end / 1000, text) for start, end, text in intervals]
        grid.addTier(IntervalTier(name, entries, 0, duration))
    with replacing(out) as scratch:
        grid.save(str(scratch), "long_textgrid", includeBlankSpaces=True)


def _duration(recording: Clip) -> float | None:
    try:
        return probe(Path(recording.path)).duration
    except InputError:
        # An index outlives its audio, and Praat pairs a sound with a shorter grid.
        return recording.end
