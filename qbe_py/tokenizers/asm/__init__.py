"""Posteriorgrams of an acoustic segment model: HMMs of units found without labels."""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.asm.emissions import stacked, state_scores
from qbe_py.tokenizers.asm.segmentation import first_labels
from qbe_py.tokenizers.asm.viterbi import best_paths
from qbe_py.tokenizers.base import Count, Encoder, Model, Positive, Storage, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt, to_length
from qbe_py.tokenizers.mixture import LEAST_FRAMES, Mixture, softmax, train_mixture

VARIANCE_FLOOR = 0.1
"""As a share of the variance of all frames. It is high because a Gaussian sees few frames."""
EM_STEPS = 3
ENTRY_PENALTY = 10.0
"""The cost of starting a unit, in nats."""
SETTLED = 0.05
"""Training ends once less than this share of the frames changes unit."""
LANES = 16
LANE_FRAMES = 512


class Asm(Tokenizer, frozen=True, kw_only=True):
    learns: ClassVar[bool] = True

    storage: Storage = "sparse"
    input: str = "mfcc"
    units: Count = 256
    states: Count = 3
    gaussians: Count = 16
    """In each state."""
    iterations: Count = 12
    """The most rounds of training and decoding."""
    classes: Literal["states", "units"] = "states"
    temperature: Positive = 3.0

    def inputs(self) -> tuple[str, ...]:
        return (self.input,)

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        clips = ordered_map(lambda excerpt: excerpt.stream(self.input), excerpts, threads)
        frames = np.concatenate(list(clips))
        labels, units = first_labels(frames, self.units, self.states, self.seed, threads)
        rng = np.random.default_rng(self.seed)
        overall = train_mixture(frames, 1)
        floor = VARIANCE_FLOOR * overall.variances[0]
        mixtures = [overall] * (self.states * units)
        for remaining in reversed(range(self.iterations)):
            size = min(self.gaussians, 2 ** max(0, self.iterations - remaining - 4))
            ends = np.cumsum(np.bincount(labels, minlength=len(mixtures)))
            groups = np.split(np.argsort(labels, kind="stable"), ends[:-1])
            mixtures = [
                _retrained(mixture, frames[group], size, floor, rng)
                for mixture, group in zip(mixtures, groups, strict=True)
            ]
            if not remaining:
                break
            previous, labels = labels, self._decoded(stacked(mixtures), units, frames, threads)
            changed = np.mean(labels % units != previous % units)
            if size == self.gaussians and changed < SETTLED:
                break
        return {"units": np.array(units), **stacked(mixtures).arrays()}

    def _decoded(self, gaussians: Mixture, units: int, frames: Floats, threads: int) -> Ints:
        """Labels for the frames of all clips, joined and then cut into lanes of equal length."""

        def decode(batch: Floats) -> Ints:
            scores = state_scores(gaussians, self.states * units, batch)
            whole = to_length(scores, -(-len(batch) // LANE_FRAMES) * LANE_FRAMES)
            lanes = whole.reshape(-1, LANE_FRAMES, self.states, units)
            return best_paths(lanes, ENTRY_PENALTY).ravel()[: len(batch)]

        size = LANES * LANE_FRAMES
        batches = np.split(frames, range(size, len(frames), size))
        return np.concatenate(list(ordered_map(decode, batches, threads)))

    def encoder(self, model: Model) -> Encoder:
        units = int(model["units"])
        score = partial(state_scores, Mixture.from_arrays(model), self.states * units)

        def encode(excerpt: Excerpt) -> Floats:
            posteriors = softmax(score(excerpt.stream(self.input)) / self.temperature)
            if self.classes == "units":
                return posteriors.reshape(-1, self.states, units).sum(axis=1)
            return posteriors

        return encode


def _retrained(
    mixture: Mixture, frames: Floats, size: int, floor: Floats, rng: np.random.Generator
) -> Mixture:
    """A state's mixture, grown towards `size` as its frames allow."""
    size = min(size, len(frames) // LEAST_FRAMES)
    while len(mixture.weights) < size:
        mixture = mixture.split(size, rng)
    for _ in range(EM_STEPS):
        mixture = mixture.updated(mixture.statistics(frames), floor)
    return mixture
