"""An unlabelled archive. Every split is the whole folder."""

from pathlib import Path

from qbe_py.annotations.labels import LABELS
from qbe_py.annotations.nist import EXCERPTS
from qbe_py.audio.discover import find_recordings
from qbe_py.corpora.layouts import Recordings
from qbe_py.corpora.manifest import Manifest
from qbe_py.corpora.reference import Reference
from qbe_py.corpora.split import Split
from qbe_py.errors import InputError


def read(corpus: Recordings, root: Path, split: str) -> Split:
    if not root.exists():
        raise InputError(f"{root}: no such folder. Put the recordings there, or set `root`.")
    recordings = tuple(find_recordings(root, corpus.channel))
    return Split(Manifest(recordings), Reference(LABELS.to_frame(), {}, EXCERPTS.to_frame()))
