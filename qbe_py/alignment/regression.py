"""Ridge regression from synthetic frames to the real frames that align with them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.alignment.path import Path
from qbe_py.arrays import Floats
from qbe_py.spelling.speakers import UNLEARNED_SHARE, Said

_PENALTY = 3500.0
"""The inputs are standardised, so this is worth as many frames that teach nothing."""
_BATCH_WORDS = 200


class Pairing(NamedTuple):
    """A sentence's synthetic words, its real frames, and the path between them."""

    words: Sequence[Said | None]
    speech: Floats
    path: Path


class Sums(NamedTuple):
    """The two sides of the normal equations."""

    inputs: Floats
    """(width, width)"""
    targets: Floats
    """(width, dimensions)"""

    def plus(self, other: "Sums") -> "Sums":
        return Sums(self.inputs + other.inputs, self.targets + other.targets)

    def weights(self) -> Floats:
        """What `Said.sound` takes."""
        # NumPy would solve in double precision, and by LU.
        from scipy.linalg import cho_factor, cho_solve

        penalty = np.eye(len(self.inputs), dtype=np.float32) * _PENALTY
        return cho_solve(cho_factor(self.inputs + penalty), self.targets)


class _Tokens:
    """The real frames that each synthetic frame of one word has met: their sum and number."""

    def __init__(self, word: Said) -> None:
        self.word = word
        self.sums = np.zeros_like(word.vectors)
        self.counts = np.zeros((len(word.vectors), 1), np.float32)


def sums_of(pairings: Iterable[Pairing], width: int, dimensions: int) -> Sums:
    """A word's tokens are added up first, so that the cost follows the vocabulary."""
    vocabulary: dict[int, _Tokens] = {}
    for words, speech, path in pairings:
        for number, word in enumerate(words):
            if word is not None:
                tokens, own = vocabulary.setdefault(id(word), _Tokens(word)), path.words == number
                np.add.at(tokens.sums, path.rows[own], speech[path.frames[own]])
                np.add.at(tokens.counts, path.rows[own], 1)
    total = Sums(np.zeros((width, width), np.float32), np.zeros((width, dimensions), np.float32))
    types = list(vocabulary.values())
    for at in range(0, len(types), _BATCH_WORDS):
        batch = types[at : at + _BATCH_WORDS]
        inputs = np.concatenate([t.word.inputs for t in batch], dtype=np.float32)
        unexplained = [t.sums - UNLEARNED_SHARE * t.counts * t.word.vectors for t in batch]
        weighted = inputs * np.sqrt(np.concatenate([t.counts for t in batch]))
        total = total.plus(Sums(weighted.T @ weighted, inputs.T @ np.concatenate(unexplained)))
    return total
