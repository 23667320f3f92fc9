"""The classifiers' input: each frame stacked with four frames on either side (section 5.1)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.features.normalisation import moments
from qbe_py.tokenizers.excerpt import Excerpt

REACH = 4
OFFSETS = np.arange(-REACH, REACH + 1)
LEVEL_KEPT = 0.6
"""How much of a stack's own mean stays in it. The mean holds the channel, and change does not."""


class Scaling(NamedTuple):
    """The linear map from cepstra to what the classifiers see."""

    mean: Floats
    deviation: Floats
    weights: Floats
    """(coefficients,), with a mean square of 1."""

    def standardised(self, frames: Floats) -> Floats:
        """(frames + 2 * REACH, coefficients): the first and the last frame are repeated."""
        return np.pad((frames - self.mean) / self.deviation, ((REACH, REACH), (0, 0)), mode="edge")

    def flattened(self, stacks: Floats) -> Floats:
        """(frames, 9 * coefficients) inputs, of standardised (frames, 9, coefficients)."""
        level = stacks.mean(axis=1, keepdims=True)
        return ((stacks - (1 - LEVEL_KEPT) * level) * self.weights).reshape(len(stacks), -1)

    def stacked(self, frames: Floats) -> Floats:
        """(frames, 9 * coefficients) inputs, of one excerpt's (frames, coefficients)."""
        centres = REACH + np.arange(len(frames))
        return self.flattened(self.standardised(frames)[centres[:, None] + OFFSETS])


class Examples:
    """The training speech. Frames are stacked when drawn, which takes a ninth of the memory."""

    def __init__(
        self, excerpts: Sequence[Excerpt], stream: str, lengths: Ints, lifter: float
    ) -> None:
        """`lengths` counts each excerpt's labels, which may come at another rate than `stream`."""
        clips = [excerpt.stream(stream) for excerpt in excerpts]
        mean, deviation = moments(clips)
        weights = np.arange(1, len(mean) + 1, dtype=np.float32) ** -lifter
        self.scaling = Scaling(mean, deviation, weights / np.sqrt(np.mean(weights**2)))
        self._frames = np.concatenate([self.scaling.standardised(clip) for clip in clips])
        starts = np.cumsum([REACH] + [len(clip) + 2 * REACH for clip in clips[:-1]])
        self._centres = np.concatenate(
            [
                start + np.arange(length) * len(clip) // length
                for start, length, clip in zip(starts, lengths, clips, strict=True)
            ]
        )

    def draw(self, rows: Ints, jitter: float, rng: np.random.Generator) -> Floats:
        """(rows, 9 * coefficients) inputs, each moved by an offset of `jitter` deviations."""
        stacks = self._frames[self._centres[rows, None] + OFFSETS]
        offsets = rng.standard_normal((len(rows), 1, stacks.shape[2]), np.float32)
        return self.scaling.flattened(stacks + jitter * offsets)
