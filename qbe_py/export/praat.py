"""Hits as a Praat TextGrid."""

from pathlib import Path

import polars as pl
from praatio.textgrid import IntervalTier, Textgrid

from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import probe
from qbe_py.errors import InputError
from qbe_py.export.tiers import tiers
from qbe_py.files import replacing


def write_textgrid(hits: pl.DataFrame, out: Path, recording: Clip) -> None:
    try:
        duration = probe(Path(recording.path)).duration
    except InputError:
        # An index outlives its audio, and Praat pairs a sound with a shorter grid.
        duration = recording.end or max(hits["end"], default=0)
    duration = max(duration, 0.001)
    grid = Textgrid(0, duration)
    for name, intervals in tiers(hits, int(duration * 1000)).items():
        entries = [
            (start / 1000, min(end / 1000, duration), text) for start, end, text in intervals
        ]
        grid.addTier(IntervalTier(name, entries, 0, duration))
    with replacing(out) as scratch:
        grid.save(str(scratch), "long_textgrid", includeBlankSpaces=True)
