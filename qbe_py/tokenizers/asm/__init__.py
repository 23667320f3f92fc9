"""Posteriorgrams of an acoustic segment model: HMMs of units found without labels."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.matching.frames import Storage
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.asm.emissions import stacked, state_scores
from qbe_py.tokenizers.asm.segmentation import first_labels
from qbe_py.tokenizers.asm.viterbi import best_paths
from qbe_py.tokenizers.base import Count, Encoder, Model, Positive, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt, to_length
from qbe_py.tokenizers.mixture import LEAST_FRAMES, Mixture, softmax, train_mixture

VARIANCE_FLOOR = 0.3
"""As a share of the variance of all frames. It is high because a Gaussian sees few frames."""
EM_STEPS = 3
GROWN_AT = 8
"""The iteration at which mixtures reach full size. Small ones are cheap and let labels move."""
ENTRY_PENALTY = 3.0
"""The cost of starting a unit, in nats."""
SETTLED = 0.05
"""Training ends once less than this share of the frames changes unit."""
LANES = 16
LANE_FRAMES = 512


class Asm(Tokenizer, frozen=True, kw_only=True):
    learns: ClassVar[bool] = True

    storage: Storage = "sparse"
    keep: Count = 8
    floor: Annotated[float, msgspec.Meta(ge=1e-30, lt=1)] = 1e-6
    input: str = "mfcc"
    units: Count = 256
    states: Count = 3
    gaussians: Count = 16
    """In each state."""
    iterations: Count = 12
    """The most rounds of training and decoding."""
    temperature: Positive = 1.5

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
        for iteration in range(1, self.iterations + 1):
            doublings_left = max(0, min(self.iterations, GROWN_AT) - iteration)
            size = max(1, self.gaussians >> doublings_left)
            ends = np.cumsum(np.bincount(labels, minlength=len(mixtures)))
            groups = np.split(np.argsort(labels, kind="stable"), ends[:-1])
            mixtures = [
                _retrained(mixture, frames[group], size, floor, rng)
                for mixture, group in zip(mixtures, groups, strict=True)
            ]
            if iteration == self.iterations:
                break
            previous, labels = labels, self._decoded(stacked(mixtures), units, frames, threads)
            changed = np.mean(labels % units != previous % units)
            if not doublings_left and changed < SETTLED:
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
        gaussians, states = Mixture.from_arrays(model), self.states * int(model["units"])
        return lambda excerpt: softmax(
            state_scores(gaussians, states, excerpt.stream(self.input)) / self.temperature
        )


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
