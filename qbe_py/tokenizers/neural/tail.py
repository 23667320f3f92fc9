"""The silence that Whisper expects after a short clip, summed up in a few keys and values.

Whisper was trained on windows of 30 s, filled out with silence, and its upper layers give that
silence up to a third of their attention. Without it, the frames of a word alone are far from those
of the same word in a sentence. tools/fit_tail.py finds a few keys and values for each layer that
draw attention as the silence would, so that they can stand in for it at next to no cost.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats

FOLDER = Path(__file__).with_name("tails")


class Tail(NamedTuple):
    """Each is (layers, slots, width)."""

    keys: Floats
    values: Floats


def tail_path(weights_digest: str) -> Path:
    """Where the tail of these weights is, if qbe has one. Indexes rely on it never changing."""
    return FOLDER / f"{weights_digest[:16]}.npz"


def load_tail(weights_digest: str) -> Tail:
    with np.load(tail_path(weights_digest)) as arrays:
        return Tail(*(arrays[name].astype(np.float32) for name in Tail._fields))
