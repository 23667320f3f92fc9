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
INERTIA_FRAMES = 8
"""A component's last estimate counts as so many frames. Without it, light ones overfit and die."""
BATCH_FRAMES = 32
"""Frames for each component in one step of EM, while the mixture grows."""
STEPS = 8
"""Steps of EM at each size."""
BATCH_GROWTH = 1.4
CACHED_SCORES = 1 << 17
TASK_FRAMES = 2048


def exponentiate(scores: Floats, axis: int = -1) -> Floats:
    """Replace `scores` by exp(scores - peak) in place, and give the peaks along `axis`."""
    peaks = scores.max(axis=axis, keepdims=True)
    scores -= peaks
    np.exp(scores.clip(LEAST_EXPONENT, 0, out=scores), out=scores)
    return peaks


def log_sum_exp(scores: Floats, axis: int) -> Floats:
    """log(sum(exp(scores))) along `axis`. Overwrites `scores`."""
    return exponentiate(scores, axis).squeeze(axis) + np.log(scores.sum(axis=axis))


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
            result[block] = log_sum_exp(self.coefficients.T @ self.powers(frames[block]).T, axis=0)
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

    def updated(self, statistics: Floats, floor: Floats) -> "Mixture":
        """The M step. `floor` is the least variance of each dimension."""
        ones = np.ones_like(self.weights)
        own = np.column_stack([ones, self.means, self.variances + self.means**2])
        smoothed = statistics + INERTIA_FRAMES * own
        counts = smoothed[:, 0]
        means, squares = np.split(smoothed[:, 1:] / counts[:, None], 2, axis=1)
        variances = np.maximum(squares - means**2, floor)
        return Mixture(counts / counts.sum(), means, variances, self.centre)

    def split(self, components: int, rng: np.random.Generator) -> "Mixture":
        """Grow to `components`, at most twice as many, by halving those that scatter the most."""
        scatter = self.weights * self.variances.sum(axis=1)
        chosen = np.argsort(-scatter, kind="stable")[: components - len(self.weights)]
        deviations = np.sqrt(self.variances[chosen])
        # Each half moves one deviation in a random direction. Less would take EM long to amplify.
        directions = rng.standard_normal(deviations.shape, np.float32)
        offsets = deviations * directions / np.linalg.norm(directions, axis=1, keepdims=True)
        weights, means = self.weights.copy(), self.means.copy()
        weights[chosen] /= 2
        means[chosen] -= offsets
        return Mixture(
            np.concatenate([weights, weights[chosen]]),
            np.concatenate([means, self.means[chosen] + offsets]),
            np.concatenate([self.variances, self.variances[chosen]]),
            self.centre,
        )


def train_mixture(frames: Floats, components: int, seed: int = 0, threads: int = 1) -> Mixture:
    """Fit (frames, dimensions) float32, with fewer components if there are too few frames.

    The mixture doubles from one component, with a few steps of EM on small random batches at each
    size. At full size the batches grow until one holds all frames, so only the last steps are
    costly. Memory beyond `frames` is a few blocks, and the result does not depend on `threads`.
    """
    rng = np.random.default_rng(seed)
    components = max(1, min(components, len(frames) // LEAST_FRAMES))
    mean, deviation = moments(frames[block] for block in blocks(*frames.shape))

    def step(mixture: Mixture, size: float) -> Mixture:
        batch = rng.choice(len(frames), min(len(frames), int(size)), replace=False)
        tasks = (frames[batch[i : i + TASK_FRAMES]] for i in range(0, len(batch), TASK_FRAMES))
        statistics = np.asarray(sum(ordered_map(mixture.statistics, tasks, threads)))
        return mixture.updated(statistics, VARIANCE_FLOOR * deviation**2)

    mixture = Mixture(np.ones(1, np.float32), 0 * mean[None], deviation[None] ** 2, mean)
    size: float = len(frames)
    while len(mixture.weights) < components:
        mixture = mixture.split(components, rng)
        size = max(TASK_FRAMES, BATCH_FRAMES * len(mixture.weights))
        for _ in range(STEPS):
            mixture = step(mixture, size)
    while size < len(frames):
        size *= BATCH_GROWTH
        mixture = step(mixture, size)
    return mixture
