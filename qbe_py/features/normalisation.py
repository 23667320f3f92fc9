"""Mean and variance normalisation."""

from collections.abc import Iterable
from typing import Literal

import numpy as np

from qbe_py.arrays import Bools, Floats

Normalisation = Literal["archive", "utterance", "none"]

PRIOR_FRAMES = 50
"""A clip of this many frames has half of its own mean removed."""
LEAST_DEVIATION = 1e-3
"""Keeps the rounding noise of a constant dimension from being scaled up."""
SPEECH_RANGE = 4.6
"""20 dB, as a natural log of energy."""


def loud_frames(levels: Floats) -> Bools:
    """Which (frames,) log energies are near the clip's 95th percentile, and so count as speech."""
    rank = int(0.95 * len(levels))
    return levels >= np.partition(levels, rank)[rank] - SPEECH_RANGE


def moments(clips: Iterable[Floats]) -> Floats:
    """(2, dimensions) mean and standard deviation over clips of (frames, dimensions)."""
    count, total, squares = 0, np.zeros(1), np.zeros(1)
    for frames in clips:
        count += len(frames)
        total = total + frames.sum(axis=0, dtype=np.float64)
        squares = squares + np.square(frames, dtype=np.float64).sum(axis=0)
    mean = total / count
    deviation = np.sqrt(np.maximum(squares / count - mean**2, LEAST_DEVIATION**2))
    return np.array([mean, deviation], np.float32)


def normalised(
    frames: Floats, method: Normalisation, archive: Floats, speech: Bools | None = None
) -> Floats:
    """Normalise one clip's (frames, dimensions), given the `moments` of the training speech.

    `utterance` uses the clip's own mean and variance. Over half a second these describe the word
    more than the voice, so `archive` standardises by the training speech and then removes only
    n / (n + PRIOR_FRAMES) of the clip's own mean, taken over the n frames that are `speech`.
    """
    if method == "none":
        return frames
    mean, deviation = moments([frames]) if method == "utterance" else archive
    standard = (frames - mean) / deviation
    if method == "utterance":
        return standard
    counted = standard if speech is None else standard[speech]
    return standard - counted.sum(axis=0) / (len(counted) + PRIOR_FRAMES)
