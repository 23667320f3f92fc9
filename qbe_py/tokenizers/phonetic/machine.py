"""A trained support vector machine, and its prediction by matrix products."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats

LEAST_PROBABILITY = 1e-7
"""LIBSVM keeps its probabilities this far from 0 and 1."""
TILE = 512
"""Frames and support vectors a block, so that kernel values are used while they are in cache."""


class Machine(NamedTuple):
    """P(+ | x) = sigmoid(bias + sum_i weights_i exp(-gamma |x - vectors_i|^2)).

    Platt's sigmoid is folded into the weights and the bias.
    """

    vectors: Floats
    """(support vectors, dimensions)"""
    weights: Floats
    bias: float
    gamma: float


def averaged(machines: Sequence[Machine]) -> Machine:
    """The machine whose log odds are the mean of those of `machines`, which share a gamma."""
    return Machine(
        vectors=np.concatenate([machine.vectors for machine in machines]),
        weights=np.concatenate([machine.weights for machine in machines]) / len(machines),
        bias=sum(machine.bias for machine in machines) / len(machines),
        gamma=machines[0].gamma,
    )


def rbf_factors(frames: Floats, gamma: float) -> tuple[Floats, Floats]:
    """Two (frames, dimensions + 2) arrays: left[i] . right[j] = -gamma |frame i - frame j|^2."""
    scaled = np.float32(np.sqrt(2 * gamma)) * np.asarray(frames, np.float32)
    half = np.einsum("ij,ij->i", scaled, scaled)[:, None] / np.float32(-2)
    one = np.ones_like(half)
    return np.hstack([scaled, half, one]), np.hstack([scaled, one, half])


def predictor(machine: Machine) -> Callable[[Floats], Floats]:
    """A function from (frames, dimensions) to (frames,) probabilities of the positive side."""
    # LIBSVM lists one side's vectors and then the other's. Mixed, their terms cancel as they are
    # added, and float32 loses several times less.
    order = np.random.default_rng(0).permutation(len(machine.weights))
    right = rbf_factors(machine.vectors[order], machine.gamma)[1]
    weights = machine.weights[order].astype(np.float32)

    def predict(frames: Floats) -> Floats:
        left = rbf_factors(frames, machine.gamma)[0]
        odds = np.full(len(frames), machine.bias, np.float64)
        for row in range(0, len(left), TILE):
            for column in range(0, len(right), TILE):
                kernel = left[row : row + TILE] @ right[column : column + TILE].T
                odds[row : row + TILE] += (
                    np.exp(kernel, out=kernel) @ weights[column : column + TILE]
                )
        sigmoid = (1 + np.tanh(odds / 2)) / 2
        return np.clip(sigmoid, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)

    return predict
