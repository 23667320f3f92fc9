"""A perceptron with one hidden layer, and its training by Adam in float32."""

from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.mixture import softmax

BATCH = 512
CHUNK = 256
"""Frames a thread. It is fixed so that sums, and so the model, do not depend on the threads."""
WEIGHT_DECAY = 0.1
BETAS = (0.9, 0.999)


class Network(NamedTuple):
    """Rectified hidden units under a softmax. The last row of each matrix holds the biases."""

    hidden: Floats
    """(inputs + 1, units)"""
    output: Floats
    """(units + 1, classes)"""

    @classmethod
    def initial(cls, inputs: int, units: int, classes: int, rng: np.random.Generator) -> "Network":
        hidden = rng.standard_normal((inputs + 1, units), np.float32) / np.float32(inputs**0.5)
        return cls(hidden, np.zeros((units + 1, classes), np.float32))

    def forward(self, frames: Floats, temperature: float = 1) -> tuple[Floats, Floats]:
        """(frames, units) activations and (frames, classes) posteriors of (frames, inputs)."""
        active = frames @ self.hidden[:-1]
        active += self.hidden[-1]
        np.maximum(active, 0, out=active)
        return active, softmax((active @ self.output[:-1] + self.output[-1]) / temperature)

    def gradient(self, frames: Floats, classes: Ints) -> "Network":
        """The gradient of the cross-entropy, summed over frames."""
        active, error = self.forward(frames)
        error[np.arange(len(classes)), classes] -= 1
        back = error @ self.output[:-1].T
        back *= active > 0
        return Network(
            np.vstack([frames.T @ back, back.sum(axis=0)]),
            np.vstack([active.T @ error, error.sum(axis=0)]),
        )


class Adam:
    """Adam with decoupled weight decay. It changes its network in place."""

    def __init__(self, network: Network, threads: int) -> None:
        self.network, self.threads, self.steps = network, threads, 0
        self.means = [np.zeros_like(layer) for layer in network]
        self.squares = [np.zeros_like(layer) for layer in network]

    def step(self, frames: Floats, classes: Ints, rate: float) -> None:
        chunks = [slice(first, first + CHUNK) for first in range(0, len(frames), CHUNK)]
        gradients = ordered_map(
            lambda rows: self.network.gradient(frames[rows], classes[rows]), chunks, self.threads
        )
        self.steps += 1
        size = rate * (1 - BETAS[1] ** self.steps) ** 0.5 / (1 - BETAS[0] ** self.steps)
        for layer, mean, square, *terms in zip(
            self.network, self.means, self.squares, *gradients, strict=True
        ):
            # The offset keeps the moments of dead units out of the slow subnormal range.
            gradient = sum(terms, np.float32(1e-12))
            mean += (1 - BETAS[0]) * (gradient - mean)
            square += (1 - BETAS[1]) * (gradient * gradient - square)
            layer *= 1 - rate * WEIGHT_DECAY
            layer -= size * mean / (np.sqrt(square) + 1e-6)
