"""A projection of any stream that keeps what is said and drops how, learned with no label.

Short cuts of the archive are perturbed and encoded as queries would be. Where their frames differ
from the same frames in place, the stream is telling of voice, channel or context. Linear
discriminant analysis, with those differences as the scatter within classes, turns away from that.
"""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from qbe_py.arrays import Floats
from qbe_py.errors import InputError
from qbe_py.features.normalisation import moments
from qbe_py.matching.frames import Distance, Storage
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.adapt.discriminant import Scatter, discriminant
from qbe_py.tokenizers.adapt.perturbation import random_cut
from qbe_py.tokenizers.base import Count, Encoder, Model, Positive, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt

_PRIOR_SECONDS = 20
"""Covariances are shrunk to the identity as if it had been seen for so long."""
_MOST_CUTS_A_SECOND = 8
_MEAN_PRIOR_SECONDS = 0.5
_WIDEST = 8192


class Adapt(Tokenizer, frozen=True, kw_only=True):
    learns: ClassVar[bool] = True

    distance: Distance = "cosine"
    storage: Storage = "int8"
    train_on: str = "archive"
    train_minutes: Positive = 15.0
    input: str
    dimensions: Count = 192
    cuts: Annotated[int, msgspec.Meta(ge=0)] = 600
    """With none, the projection is principal component analysis."""
    context: Annotated[int, msgspec.Meta(ge=0, le=20)] = 0
    """Frames of the input to stack on each side."""
    shrinkage: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.3
    whitening: Annotated[float, msgspec.Meta(ge=0, le=0.5)] = 0.25
    """Each direction is scaled by its variance to the minus this power."""
    mean_seconds: Annotated[float, msgspec.Meta(ge=0)] = 4.0
    """Recordings lose their running mean over this long, which holds the speaker and the room."""

    def inputs(self) -> tuple[str, ...]:
        return (self.input,)

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        streams = list(ordered_map(self._input, excerpts, threads))
        if (width := streams[0].shape[1]) > _WIDEST:
            raise InputError(
                f"{self.input} gives `adapt` {width} dimensions: the most is {_WIDEST}"
            )
        mean, deviation = moments(streams)
        seconds = np.cumsum([0, *(excerpt.duration for excerpt in excerpts)])
        # Rounding the running total shares the cuts out exactly.
        counts = np.diff(np.rint(seconds * min(_MOST_CUTS_A_SECOND, self.cuts / seconds[-1])))

        def observe(k: int) -> tuple[Floats, Floats]:
            """An excerpt's standardised frames, and how its cuts' frames differ from them."""
            excerpt, rng = excerpts[k], np.random.default_rng([self.seed, k])
            frames = self._centred((streams[k] - mean) / deviation, excerpt.duration)
            differences = [np.empty((0, width), np.float32)]
            samples, rate = excerpt.audio() if counts[k] else (frames[0], 0)
            for _ in range(int(counts[k])):
                assert excerpt.variant
                cut = random_cut(samples, rate, rng)
                alone = (self._input(excerpt.variant(cut.samples, rate)) - mean) / deviation
                first = cut.start * len(frames) / excerpt.duration
                places = first + (np.arange(len(alone)) + 0.5) * cut.speed
                differences.append(alone - frames.take(places.astype(int), axis=0, mode="clip"))
            return frames[:: 1 + int(seconds[-1] > 300)], np.concatenate(differences)

        total, within = Scatter(width), Scatter(width)
        for frames, differences in ordered_map(observe, range(len(excerpts)), threads):
            total.add(frames)
            within.add(differences)
        shrunk = _PRIOR_SECONDS / (_PRIOR_SECONDS + seconds[-1])
        directions = discriminant(
            total.covariance(shrunk),
            within.covariance(max(shrunk, self.shrinkage)),
            min(self.dimensions, width),
            self.whitening,
        )
        projection = directions / deviation[:, None]
        return {
            "projection": projection,
            "origin": mean @ projection,
            "query_origin": mean @ projection + within.mean() @ directions,
        }

    def encoder(self, model: Model) -> Encoder:
        def encode(excerpt: Excerpt) -> Floats:
            projected = self._input(excerpt) @ model["projection"]
            if excerpt.is_query:
                # A word's own mean describes the word more than the voice.
                return projected - model["query_origin"]
            return self._centred(projected - model["origin"], excerpt.duration)

        return encode

    def _input(self, excerpt: Excerpt) -> Floats:
        frames = excerpt.stream(self.input)
        if not self.context:
            return frames
        around = np.arange(len(frames))[:, None] + np.arange(-self.context, self.context + 1)
        return frames.take(around, axis=0, mode="clip").reshape(len(frames), -1)

    def _centred(self, frames: Floats, duration: float) -> Floats:
        """Less their running mean, which is shrunk towards 0 where it rests on few frames."""
        if not self.mean_seconds:
            return frames
        rate, index = len(frames) / duration, np.arange(len(frames))
        width = min(len(frames), max(1, round(self.mean_seconds * rate)))
        first = np.clip(index - width // 2, 0, len(frames) - width)
        sums = np.zeros((len(frames) + 1, frames.shape[1]), np.float32)
        np.cumsum(frames, axis=0, out=sums[1:])
        return frames - (sums[first + width] - sums[first]) / (width + _MEAN_PRIOR_SECONDS * rate)
