"""The Gaussian mixtures of all HMM states, scored together."""

from collections.abc import Sequence

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.tokenizers.mixture import Mixture, log_sum_exp

BLOCK_FRAMES = 256
UNUSED_WEIGHT = 1e-30


def stacked(states: Sequence[Mixture]) -> Mixture:
    """Mixtures about one centre as one, with component g of state s at g * states + s."""
    size = max(len(state.weights) for state in states)
    weights = np.full((size, len(states)), UNUSED_WEIGHT, np.float32)
    means, variances = np.empty((2, *weights.shape, len(states[0].centre)), np.float32)
    for s, state in enumerate(states):
        weights[: len(state.weights), s] = state.weights
        means[:, s] = np.resize(state.means, means[:, s].shape)
        variances[:, s] = np.resize(state.variances, means[:, s].shape)
    flat = (weights.size, -1)
    return Mixture(weights.ravel(), means.reshape(flat), variances.reshape(flat), states[0].centre)


def state_scores(gaussians: Mixture, states: int, frames: Floats) -> Floats:
    """(frames, states) log likelihoods under the `stacked` mixtures."""
    result = np.empty((len(frames), states), np.float32)
    for start in range(0, len(frames), BLOCK_FRAMES):
        block = slice(start, start + BLOCK_FRAMES)
        scores = gaussians.powers(frames[block]) @ gaussians.coefficients
        result[block] = log_sum_exp(scores.reshape(len(scores), -1, states), axis=1)
    return result
