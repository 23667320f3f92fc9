"""Gaussian mixtures with diagonal covariances, and their training by EM in float32."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.features.normalisation import moments
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.base import Model

LEAST_EXPONENT = -40.0
"""Smaller posteriors count for nothing, and would turn into denormals, which are very slow."""
VARIANCE_FLOOR = 0.01
"""As a share of the variance of all frames."""
LEAST_FRAMES = 20
"""A mixture has at most one component for every so many frames."""
BATCH_FRAMES = 16
"""Frames for each component in one step of EM."""
GROWTH_STEPS = 8
CACHED_SCORES = 1 << 17
TASK_FRAMES = 2048


def exponentiate(scores: Floats, axis: int = -1) -> Floats:
    """Replace `scores` by exp(scores - peak) in place, and give the peaks along `axis`."""
    peaks = scores.max(axis=axis, keepdims=True)
    scores -= peaks
    np.exp(np.maximum(scores, LEAST_EXPONENT, out=scores), out=scores)
    return peaks


def softmax(scores: Floats) -> Floats:
    """Turn each row of log scores into probabilities, in place."""
    exponentiate(scores)
    scores *= 1 / scores.sum(axis=-1, keepdims=True)
    return scores


def blocks(count: int, width: int) -> Iterator[slice]:
    """Slices of `count` frames whose `width` scores a frame stay in cache."""
    size = max(64, CACHED_SCORES // width)
    return (slice(start, start + size) for start in range(0, count, size))


@dataclass(frozen=True)
class Mixture:
    weights: Floats
    """(components,)"""
    means: Floats
    """(components, dimensions)"""
    variances: Floats
    """(components, dimensions)"""
    centre: Floats
    """(dimensions,) origin of `means`. Far from it, float32 would lose a small variance in x²."""

    def arrays(self) -> Model:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, model: Model) -> "Mixture":
        return cls(*(model[field.name] for field in fields(cls)))

    def powers(self, frames: Floats) -> Floats:
        """(frames, 1 + 2 * dimensions) rows [1, x, x²], in which a log density is linear."""
        centred = frames - self.centre
        return np.hstack([np.ones((len(frames), 1)), centred, centred**2], dtype=np.float32)

    @cached_property
    def coefficients(self) -> Floats:
        """(1 + 2 * dimensions, components): `powers` times these is log(weight * density)."""
        linear = self.means / self.variances
        spread = np.log(2 * np.pi * self.variances) + self.means * linear
        constant = np.log(self.weights) - spread.sum(axis=1) / 2
        return np.vstack([constant, linear.T, -0.5 / self.variances.T], dtype=np.float32)

    def posteriors(self, frames: Floats, temperature: float = 1) -> Floats:
        """(frames, components). A temperature above 1 softens them."""
        terms = self.powers(frames) / temperature
        result = np.empty((len(frames), len(self.weights)), np.float32)
        for block in blocks(*result.shape):
            softmax(np.matmul(terms[block], self.coefficients, out=result[block]))
        return result

    def log_likelihoods(self, frames: Floats) -> Floats:
        """(frames,) log densities."""
        result = np.empty(len(frames), np.float32)
        for block in blocks(len(frames), len(self.weights)):
            scores = self.coefficients.T @ self.powers(frames[block]).T
            result[block] = exponentiate(scores, axis=0)[0] + np.log(scores.sum(axis=0))
        return result

    def statistics(self, frames: Floats) -> Floats:
        """The E step: (components, 1 + 2 * dimensions) sums of `powers`, weighted by posterior."""
        total = np.zeros(self.coefficients.T.shape, np.float32)
        for block in blocks(len(frames), len(self.weights)):
            terms = self.powers(frames[block])
            scores = self.coefficients.T @ terms.T
            exponentiate(scores, axis=0)
            total += scores @ (terms / scores.sum(axis=0)[:, None])
        return total

    def updated(self, statistics: Floats, floor: Floats | float) -> "Mixture":
        """The M step. `floor` is the least variance of each dimension."""
        counts = statistics[:, 0]
        means, squares = np.split(statistics[:, 1:] / counts[:, None], 2, axis=1)
        variances = np.maximum(squares - means**2, floor)
        return Mixture(counts / counts.sum(), means, variances, self.centre)

    def split(self, components: int, rng: np.random.Generator) -> "Mixture":
        """Grow to `components`, at most twice as many, by halving the heaviest."""
        chosen = np.argsort(-self.weights, kind="stable")[: components - len(self.weights)]
        deviations = np.sqrt(self.variances[chosen])
        offsets = 0.2 * deviations * rng.standard_normal(deviations.shape, np.float32)
        weights, means = self.weights.copy(), self.means.copy()
        weights[chosen] /= 2
        means[chosen] -= offsets
        return Mixture(
            np.concatenate([weights, weights[chosen]]),
            np.concatenate([means, self.means[chosen] + offsets]),
            np.concatenate([self.variances, self.variances[chosen]]),
            self.centre,
        )


def train_mixture(
    frames: Floats, components: int, seed: int = 0, threads: int = 1, passes: float = 2
) -> Mixture:
    """Fit (frames, dimensions) float32, with fewer components if there are too few frames.

    The mixture doubles from one component, with a few small steps of EM at each size, and then
    takes `passes` over the frames. Memory beyond `frames` is a few batches.
    """
    rng = np.random.default_rng(seed)
    components = max(1, min(components, len(frames) // LEAST_FRAMES))
    mean, deviation = moments(frames[block] for block in blocks(*frames.shape))
    floor = VARIANCE_FLOOR * deviation**2

    def refine(mixture: Mixture, steps: int) -> Mixture:
        """Stepwise EM: each batch moves running statistics, and an M step follows it."""
        size = min(len(frames), max(TASK_FRAMES, BATCH_FRAMES * len(mixture.weights)))
        running = np.zeros(1, np.float32)
        for step in range(steps):
            batch = frames[rng.choice(len(frames), size, replace=False)]
            tasks = np.split(batch, range(TASK_FRAMES, size, TASK_FRAMES))
            fresh = sum(ordered_map(mixture.statistics, tasks, threads))
            rate = 1 if size == len(frames) else (1 + step) ** -0.4
            running = (1 - rate) * running + rate * fresh
            mixture = mixture.updated(running, floor)
        return mixture

    mixture = Mixture(np.ones(1, np.float32), 0 * mean[None], deviation[None] ** 2, mean)
    while len(mixture.weights) < components:
        mixture = refine(mixture.split(components, rng), GROWTH_STEPS)
    steps = passes * len(frames) / max(TASK_FRAMES, BATCH_FRAMES * components)
    return refine(mixture, max(GROWTH_STEPS, round(steps)))
