"""Hub correction: penalties for frames that lie near many others, and so match anything."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.matching.frames import Distance
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.base import Count, Encoder, Model, Positive, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt


class Hubness(Tokenizer, frozen=True, kw_only=True):
    """A frame's mean cosine with its nearest hundredth of a cohort, less the usual frame's."""

    learns: ClassVar[bool] = True

    distance: Distance = "penalty"
    train_on: str = "archive"
    train_minutes: Positive = 15.0
    input: str
    cohort: Count = 2000

    def inputs(self) -> tuple[str, ...]:
        return (self.input,)

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        streams = list(ordered_map(self._directions, excerpts, threads))
        # Frames of digital silence are all alike, and would pass for the usual crowd.
        audible = [x[~excerpt.silent(len(x))] for excerpt, x in zip(excerpts, streams, strict=True)]
        frames = np.concatenate(audible if any(map(len, audible)) else streams)
        order = np.random.default_rng(self.seed).permutation(len(frames))
        cohort = frames[order[: self.cohort]].astype(np.float16)
        usual = _crowding(frames[order[-self.cohort :]], cohort.astype(np.float32)).mean()
        return {"cohort": cohort, "usual": np.asarray(usual)}

    def encoder(self, model: Model) -> Encoder:
        cohort = model["cohort"].astype(np.float32)
        return lambda excerpt: _crowding(self._directions(excerpt), cohort) - model["usual"]

    def _directions(self, excerpt: Excerpt) -> Floats:
        frames = excerpt.stream(self.input)
        return frames / np.maximum(np.linalg.norm(frames, axis=1, keepdims=True), 1e-9)


def _crowding(frames: Floats, cohort: Floats) -> Floats:
    nearest, cosines = max(1, len(cohort) // 100), frames @ cohort.T
    cosines.partition(-nearest, axis=1)
    return cosines[:, -nearest:].mean(axis=1, keepdims=True)
