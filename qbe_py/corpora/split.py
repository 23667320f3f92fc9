"""A split of a corpus: the audio, and apart from it the labels."""

import glob
import os
from collections.abc import Sequence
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
_DEEPEST = 8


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


def child(folder: Path, *names: str) -> Path | None:
    """The first of `names` that is in the folder, in any letter case."""
    entries = {entry.name.lower(): entry for entry in folder.iterdir()} if folder.is_dir() else {}
    return next((entries[name.lower()] for name in names if name.lower() in entries), None)


def descend(root: Path, name: str) -> Path | None:
    """The shallowest folder of this name, since archives unpack into folders of their own."""
    level = [root] if root.is_dir() else []
    for _ in range(_DEEPEST):
        level = sorted(
            Path(entry)
            for folder in level
            for entry in os.scandir(folder)
            if entry.is_dir() and not entry.name.startswith((".", "__MACOSX"))
        )
        for folder in level:
            if folder.name.lower() == name.lower():
                return folder
    return None


def files_ending(folder: Path, *endings: str) -> list[Path]:
    """Files at any depth whose names end so, in any letter case. Hidden ones are left out."""
    # pathlib's globs do not follow links to folders, which is how corpora are often put in place.
    found = glob.iglob("**/*", root_dir=folder, recursive=True)  # noqa: PTH207
    return sorted(folder / name for name in found if name.lower().endswith(endings))
