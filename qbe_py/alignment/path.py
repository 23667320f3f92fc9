"""Aligning the sounds of some words with speech, by one DTW."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.matching import kernel

Sound = Floats | None
"""A word's (frames, dimensions) unit vectors, or None if it cannot be pronounced."""

_PAUSE = 0.12
"""The similarity of a pause to any frame: more than a wrong sound's, less than the right one's."""
_OTHER_SPEECH = 0.2
"""The similarity that DTW can find between any two stretches of speech."""
_UNKNOWN_WORD = _PAUSE + 0.01
_SYLLABLE_FRAMES = 10


class Path(NamedTuple):
    """The cells of an alignment that lie in words, in order."""

    words: Ints
    rows: Ints
    """The frame of its word."""
    frames: Ints
    """The frame of the speech."""
    similarities: Floats

    def spans(self) -> Ints:
        """(words, 2): each word's first frame, and the frame after its last."""
        firsts = np.flatnonzero(np.diff(self.words, prepend=-1))
        starts, ends = self.frames[firsts], np.maximum.reduceat(self.frames, firsts) + 1
        # Neighbours may share the frame at which the path turns. The later one keeps it.
        ends[:-1] = np.minimum(ends[:-1], starts[1:])
        return np.column_stack([starts, ends])

    def word_similarities(self) -> Floats:
        return np.bincount(self.words, self.similarities) / np.bincount(self.words)


class Fit(NamedTuple):
    path: Path
    chance: float
    """The mean similarity that the same syllables reach in the opposite order."""

    @property
    def margin(self) -> float:
        """Near 0 if the words are not those of the speech."""
        return float(self.path.similarities.mean()) - self.chance


def fit_words(speech: Floats, words: Sequence[Sound], amid_speech: bool = False) -> Fit:
    """Align the words with (frames, dimensions) unit vectors, with a pause allowed between any.

    With `amid_speech`, other speech may come before and after them.
    """
    tables = [
        np.full((1, len(speech)), _UNKNOWN_WORD, np.float32) if word is None else word @ speech.T
        for word in words
    ]
    syllables: list[Any] = [
        syllable
        for table in tables
        for syllable in np.array_split(table, max(1, round(len(table) / _SYLLABLE_FRAMES)))
    ]
    if len(syllables) == 1:
        syllables = np.array_split(syllables[0], min(2, len(syllables[0])))
    outside = _OTHER_SPEECH if amid_speech else _PAUSE
    decoy = best_path(syllables[::-1], outside)
    return Fit(best_path(tables, outside), float(decoy.similarities.mean()))


def best_path(tables: Sequence[Floats], outside: float) -> Path:
    """The best alignment, given each word's (frames, speech frames) similarities.

    A flat row stands for each pause, and `outside` is that of what comes before and after.
    """
    pause = np.full_like(tables[0][:1], _PAUSE)
    similarities = np.concatenate([pause, *(part for table in tables for part in (table, pause))])
    similarities[[0, -1]] = outside
    lengths = np.array([len(table) for table in tables])
    firsts = np.cumsum(lengths + 1) - lengths
    rows, frames = kernel.warping_path(1 - similarities)
    words = np.searchsorted(firsts, rows, "right") - 1
    within = rows - firsts[words]
    spoken = (words >= 0) & (within < lengths[words])
    return Path(words[spoken], within[spoken], frames[spoken], similarities[rows, frames][spoken])
