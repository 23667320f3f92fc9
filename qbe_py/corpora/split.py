"""A split of a corpus: the audio, and apart from it the labels."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import polars as pl

from qbe_py.annotations.nist import EXCERPTS
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import probe
from qbe_py.corpora.manifest import Manifest
from qbe_py.corpora.reference import Reference

SYNTHETIC = "SYNTHETIC.txt"
"""A file of this name in a split's folder, or the corpus's, marks its speech as synthesised."""


class Split(NamedTuple):
    manifest: Manifest
    reference: Reference
    phones: pl.DataFrame | None = None
    """recording, channel, start, end, label: what supervised tokenizers train on."""


def whole_excerpts(recordings: Sequence[Clip]) -> pl.DataFrame:
    """`Reference.excerpts` for recordings that are searched from end to end."""
    rows = [(r.name, r.channel or 1, 0.0, probe(Path(r.path)).duration) for r in recordings]
    return pl.DataFrame(rows, schema=EXCERPTS, orient="row")


def markers(*folders: Path) -> list[Path]:
    return [folder / SYNTHETIC for folder in folders if (folder / SYNTHETIC).exists()]


def paths(clips: Iterable[Clip]) -> list[Path]:
    return [Path(clip.path) for clip in clips]


def child(folder: Path, *names: str) -> Path | None:
    """The first of `names` that is in the folder, in any letter case."""
    entries = {entry.name.lower(): entry for entry in folder.iterdir()} if folder.is_dir() else {}
    return next((entries[name.lower()] for name in names if name.lower() in entries), None)
