"""Mel filter banks, with vocal tract length warping."""

from functools import lru_cache

import numpy as np

from qbe_py.arrays import Floats

KNEE_HZ = 100.0
"""The warp bends this far above the bottom of the band, and at `UPPER_KNEE` of its top."""
UPPER_KNEE = 0.875


def to_mel(hertz: Floats | float) -> Floats:
    return 1127 * np.log1p(np.divide(hertz, 700))


@lru_cache(maxsize=128)
def mel_bank(bands: int, bins: int, rate: int, low: float, high: float, warp: float = 1) -> Floats:
    """(bins, bands) triangles, evenly spaced and linear in mel from `low` to `high` hertz.

    `bins` run from 0 to rate / 2 hertz. Between two knees the filters' frequencies are divided by
    `warp`, and outside them they bend back to the band's edges, as in Kaldi. A short vocal tract
    thus takes a warp below 1.
    """
    edges = 700 * np.expm1(np.linspace(to_mel(low), to_mel(high), bands + 2) / 1127)
    knees = np.array([(low + KNEE_HZ) * max(1, warp), high * UPPER_KNEE * min(1, warp)])
    edges = to_mel(np.interp(edges, [low, *knees, high], [low, *knees / warp, high]))
    mels = to_mel(np.linspace(0, rate / 2, bins))[:, None]
    rising = (mels - edges[:-2]) / (edges[1:-1] - edges[:-2])
    falling = (edges[2:] - mels) / (edges[2:] - edges[1:-1])
    bank = np.maximum(0, np.minimum(rising, falling)).astype(np.float32)
    bank.flags.writeable = False
    return bank
