"""The first transcription of unlabelled speech: segments, and a cluster for each."""

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.tokenizers.mixture import blocks, train_mixture

REACH = 3
"""Frames on each side of a boundary that are compared."""


def boundaries(frames: Floats, shortest: int) -> Ints:
    """Starts of segments, then the end: peaks of spectral change, at least `shortest` apart."""
    from scipy.signal import find_peaks

    padded = np.pad(frames, ((REACH, REACH), (0, 0)), mode="edge")
    sums = np.lib.stride_tricks.sliding_window_view(padded, REACH, axis=0).sum(axis=2)
    change = np.linalg.norm(sums[REACH:] - sums[:-REACH], axis=1)
    peaks, _ = find_peaks(change, distance=shortest)
    inside = peaks[(peaks >= shortest) & (peaks <= len(frames) - shortest)]
    return np.concatenate([[0], inside, [len(frames)]])


def first_labels(
    frames: Floats, units: int, states: int, seed: int, threads: int
) -> tuple[Ints, int]:
    """Each frame's state * units + unit, and the number of units, which scarce speech lowers.

    A segment's unit is the cluster of its mean frame, and its states share its frames evenly.
    """
    edges = boundaries(frames, 2 * states)
    lengths = np.diff(edges)
    means = (np.add.reduceat(frames, edges[:-1]) / lengths[:, None]).astype(np.float32)
    clusters = train_mixture(means, units, seed, threads)
    units = len(clusters.weights)
    unit = np.concatenate(
        [clusters.posteriors(means[block]).argmax(axis=1) for block in blocks(len(means), units)]
    )
    segment = np.repeat(np.arange(len(lengths)), lengths)
    state = (np.arange(len(frames)) - edges[segment]) * states // lengths[segment]
    return state * units + unit[segment], units
