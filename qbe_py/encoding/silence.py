"""Digital silence, in which nothing can be found."""

import numpy as np

from qbe_py.arrays import Bools, Floats

_HOP_SECONDS = 0.01
_SHORTEST_HOPS = 20
"""A noise gate or a synthesiser leaves shorter silences inside words."""
_RANGE = 1e-6
"""Below one step of 16-bit audio, and above the dust that decoders leave."""


def silent_hops(samples: Floats, sample_rate: int) -> Bools:
    """Which hundredths of a second lie in a long stretch of constant samples."""
    edges = np.arange(0, len(samples), sample_rate * _HOP_SECONDS).astype(int)
    flat = np.maximum.reduceat(samples, edges) - np.minimum.reduceat(samples, edges) < _RANGE
    changes = np.flatnonzero(np.diff(flat, prepend=False, append=False))
    for start, end in changes.reshape(-1, 2):
        flat[start:end] = end - start >= min(_SHORTEST_HOPS, len(flat))
    return flat


def silent_frames(hops: Bools, count: int) -> Bools:
    """Which of `count` equal frames have a silent hop at their middle."""
    return hops[((np.arange(count) + 0.5) * len(hops) / count).astype(int)]
