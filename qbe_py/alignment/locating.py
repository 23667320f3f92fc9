"""Finding roughly where words lie in a long recording, in time that grows with its length."""

from collections.abc import Sequence

import numpy as np

from qbe_py.alignment.path import Sound, fit_words
from qbe_py.arrays import Floats

# Lengths are in frames, of which the shipped systems have 50 a second.
_STEP = 750
"""So much of the text's sound is aligned at a time. Its last third only steadies the rest."""
_NEAR, _FAR = 2500, 30_000
"""The speech in which it is looked for first, and then if it is not there."""
_NEAR_MARGIN, _FAR_MARGIN = 0.04, 0.06
"""A false match far ahead would lose all that lies before it."""


def locate(speech: Floats, words: Sequence[Sound]) -> Floats:
    """(words, 2) first and past-the-last frames, which are NaN where the text was not found."""
    spans = np.full((len(words), 2), np.nan)
    ends = np.cumsum([0, *(1 if word is None else len(word) for word in words)])
    first = position = 0
    while first < len(words) and position < len(speech):
        stop = min(len(words), int(np.searchsorted(ends, ends[first] + _STEP)))
        kept = stop - first if stop == len(words) else max(1, (stop - first) * 2 // 3)
        for reach, least in ((_NEAR, _NEAR_MARGIN), (_FAR, _FAR_MARGIN)):
            window = speech[position : position + reach].astype(np.float32)
            fit = fit_words(window, words[first:stop], amid_speech=True)
            found = position + fit.path.spans()[:kept]
            # Words that are pressed against the window's end may belong beyond it.
            cramped = position + reach < len(speech) and found[-1, 1] > position + 0.9 * reach
            if fit.margin >= least and not cramped:
                spans[first : first + kept], position = found, int(found[-1, 1])
                break
        first += kept
    return spans
