"""Hits as an Audacity label track."""

from itertools import chain
from pathlib import Path

import polars as pl

from qbe_py.audio.clip import Clip
from qbe_py.export.tiers import hit_tiers
from qbe_py.files import replacing


def write_labels(hits: pl.DataFrame, out: Path, recording: Clip) -> None:
    intervals = sorted(chain.from_iterable(hit_tiers(hits).values()))
    lines = (f"{start / 1000:.3f}\t{end / 1000:.3f}\t{label}\n" for start, end, label in intervals)
    with replacing(out) as scratch:
        scratch.write_text("".join(lines), encoding="utf-8")
