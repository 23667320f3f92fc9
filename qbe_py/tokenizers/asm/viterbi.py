"""Decoding in a free loop of left-to-right HMMs."""

import numpy as np

from qbe_py.arrays import Floats, Ints


def best_paths(scores: Floats, penalty: float) -> Ints:
    """(lanes, frames) labels, state * units + unit, for (lanes, frames, states, units) log scores.

    Lanes are decoded apart but in step, which spreads the cost of a Python loop over frames.
    A path starts and ends in any state. Staying and advancing are free, and entering a unit from
    the last state of any unit costs `penalty`.
    """
    lanes, frames, states, units = scores.shape
    lane = np.arange(lanes)
    advanced = np.empty((frames, lanes, states, units), bool)
    exits = np.empty((frames, lanes), np.intp)
    best = np.zeros((lanes, states, units), np.float32)
    arriving = np.full_like(best, -np.inf)
    for t in range(frames):
        np.greater(arriving, best, out=advanced[t])
        np.maximum(arriving, best, out=best)
        best += scores[:, t]
        exits[t] = best[:, -1].argmax(axis=1)
        arriving[:, 0] = best[lane, -1, exits[t]][:, None] - penalty
        arriving[:, 1:] = best[:, :-1]

    labels = np.empty((lanes, frames), np.intp)
    label = best.reshape(lanes, -1).argmax(axis=1)
    for t in reversed(range(frames)):
        labels[:, t] = label
        previous = np.where(label < units, (states - 1) * units + exits[t - 1], label - units)
        label = np.where(advanced[t].reshape(lanes, -1)[lane, label], previous, label)
    return labels
