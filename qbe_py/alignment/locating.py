"""Finding roughly where words lie in a long recording, in time that grows with its length."""

from collections.abc import Sequence

import numpy as np

from qbe_py.alignment.path import Sound, fit_words
from qbe_py.arrays import Floats
from qbe_py.matching.vectors import unit

_POOLED = 2
"""Frames are averaged in runs of this many. The work falls with its square."""
# Lengths are in such runs, of which the shipped systems have 25 a second.
_STEP = 375
"""So much of the text's sound is aligned at a time. Its last third only steadies the rest."""
_NEAR, _FAR = 1250, 15_000
"""The speech in which it is looked for first, and then if it is not there."""
_NEAR_MARGIN, _FAR_MARGIN = 0.04, 0.06
"""A false match far ahead would lose all that lies before it."""


def locate(speech: Floats, words: Sequence[Sound]) -> Floats:
    """(words, 2) first and past-the-last frames, which are NaN where the text was not found."""
    pooled = [None if word is None else _pooled(word) for word in words]
    return np.minimum(_POOLED * _locate(_pooled(speech), pooled), len(speech))


def _pooled(vectors: Floats) -> Floats:
    starts = np.arange(0, len(vectors), _POOLED)
    return unit(np.add.reduceat(vectors, starts, dtype=np.float32))


def _locate(speech: Floats, words: Sequence[Sound]) -> Floats:
    spans = np.full((len(words), 2), np.nan)
    ends = np.cumsum([0, *(1 if word is None else len(word) for word in words)])
    first = position = 0
    while first < len(words) and position < len(speech):
        stop = min(len(words), int(np.searchsorted(ends, ends[first] + _STEP)))
        kept = stop - first if stop == len(words) else max(1, (stop - first) * 2 // 3)
        for reach, least in ((_NEAR, _NEAR_MARGIN), (_FAR, _FAR_MARGIN)):
            window = speech[position : position + reach]
            fit = fit_words(window, words[first:stop], amid_speech=True)
            found = position + fit.path.spans()[:kept]
            # Words that are pressed against the window's end may belong beyond it.
            cramped = position + reach < len(speech) and found[-1, 1] > position + 0.9 * reach
            if fit.margin >= least and not cramped:
                spans[first : first + kept], position = found, int(found[-1, 1])
                break
        first += kept
    return spans
