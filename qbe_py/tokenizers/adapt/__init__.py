"""A projection of any stream that keeps what is said and drops how, learned with no label.

Short cuts of the archive are perturbed and encoded as queries would be. Where their frames differ
from the same frames in place, the stream is telling of voice, channel or context. Linear
discriminant analysis, with those differences as the scatter within classes, turns away from that.
"""

from collections.abc import Callable, Sequence
from typing import Annotated, ClassVar, NamedTuple

import msgspec
import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.errors import InputError
from qbe_py.features.normalisation import moments
from qbe_py.matching.frames import Distance, Storage
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.adapt.discriminant import Scatter, discriminant
from qbe_py.tokenizers.adapt.perturbation import Cut, random_cut
from qbe_py.tokenizers.adapt.running_mean import running_mean
from qbe_py.tokenizers.base import Count, Encoder, Model, Positive, Progress, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt, to_length

_PRIOR_SECONDS = 20
"""Covariances are shrunk to the identity as if it had been seen for so long."""
_MOST_CUTS_A_SECOND = 8
_MEAN_PRIOR_SECONDS = 0.5
_WIDEST = 8192
_ENOUGH_FRAMES = 12_000
"""Neighbouring frames are alike, so only every n-th is learned from, down to this many."""
_CUT_COST_SECONDS, _SOLVING_COST_SECONDS = 1, 100
"""For progress: how much speech could be encoded in the time of one cut, and of the last step."""


class _Heard(NamedTuple):
    excerpt: Excerpt
    frames: Floats
    cuts: list[Cut]


class _Pair(NamedTuple):
    """A cut, and the standardised frames that stand at its place in the recording."""

    excerpt: Excerpt
    cut: Cut
    in_place: Floats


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
    skip_silence: bool = False
    """Whether digital silence is left out of the running mean. It is never learned from."""

    def inputs(self) -> tuple[str, ...]:
        return (self.input,)

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        return self.fit_with_progress(excerpts, threads, part, lambda share: None)

    def fit_with_progress(
        self, excerpts: Sequence[Excerpt], threads: int, part: str, progress: Progress
    ) -> Model:
        seconds, counts = sum(excerpt.duration for excerpt in excerpts), self._cut_counts(excerpts)
        cost = seconds + _CUT_COST_SECONDS * counts.sum() + _SOLVING_COST_SECONDS
        advance, heard = _tally(progress, cost), []
        numbers = range(len(excerpts))
        for one in ordered_map(lambda k: self._hear(excerpts[k], k, counts[k]), numbers, threads):
            heard.append(one)
            advance(one.excerpt.duration)
        rows = _rows_to_learn_from(heard)
        mean, deviation = moments(one.frames[own] for one, own in zip(heard, rows, strict=True))

        def observe(k: int) -> tuple[Floats, list[_Pair]]:
            excerpt, raw, cuts = heard[k]
            frames = self._centred((raw - mean) / deviation, excerpt)
            rate = len(frames) / excerpt.duration
            pairs = [_Pair(excerpt, c, frames.take(c.places(rate), 0, mode="clip")) for c in cuts]
            return frames[rows[k]], pairs

        def difference(pair: _Pair) -> Floats:
            assert pair.excerpt.variant
            alone = self._input(pair.excerpt.variant(pair.cut.samples, pair.cut.rate))
            return (to_length(alone, len(pair.in_place)) - mean) / deviation - pair.in_place

        total, within, all_pairs = Scatter(len(mean)), Scatter(len(mean)), []
        for frames, pairs in ordered_map(observe, numbers, threads):
            total.add(frames)
            all_pairs += pairs
        for differences in ordered_map(difference, all_pairs, threads):
            within.add(differences)
            advance(_CUT_COST_SECONDS)

        shrunk = _PRIOR_SECONDS / (_PRIOR_SECONDS + seconds)
        directions = discriminant(
            total.covariance(shrunk),
            within.covariance(max(shrunk, self.shrinkage)),
            min(self.dimensions, len(mean)),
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
            return self._centred(projected - model["origin"], excerpt)

        return encode

    def _cut_counts(self, excerpts: Sequence[Excerpt]) -> Ints:
        """How many cuts to take from each excerpt. Rounding the running total shares them out."""
        seconds = np.cumsum([0, *(excerpt.duration for excerpt in excerpts)])
        cuts_a_second = min(_MOST_CUTS_A_SECOND, self.cuts / seconds[-1])
        return np.diff(np.rint(seconds * cuts_a_second)).astype(np.int64)

    def _hear(self, excerpt: Excerpt, number: int, cut_count: int) -> _Heard:
        """Encode an excerpt, and take cuts from it, less any that fall in digital silence."""
        frames = self._input(excerpt)
        if (width := frames.shape[1]) > _WIDEST:
            raise InputError(
                f"{self.input} gives `adapt` {width} dimensions: the most is {_WIDEST}"
            )
        if not cut_count:
            return _Heard(excerpt, frames, [])
        (samples, rate), rng = excerpt.audio(), np.random.default_rng([self.seed, number])
        cuts = [random_cut(samples, rate, rng) for _ in range(cut_count)]
        silent, frame_rate = excerpt.silent(len(frames)), len(frames) / excerpt.duration
        audible = [c for c in cuts if silent.take(c.places(frame_rate), mode="clip").mean() < 0.5]
        return _Heard(excerpt, frames, audible)

    def _input(self, excerpt: Excerpt) -> Floats:
        frames = excerpt.stream(self.input)
        if not self.context:
            return frames
        around = np.arange(len(frames))[:, None] + np.arange(-self.context, self.context + 1)
        return frames.take(around, axis=0, mode="clip").reshape(len(frames), -1)

    def _centred(self, frames: Floats, excerpt: Excerpt) -> Floats:
        """A recording's frames, less their running mean."""
        if not self.mean_seconds:
            return frames
        rate = len(frames) / excerpt.duration
        counted = ~excerpt.silent(len(frames)) if self.skip_silence else np.ones(len(frames), bool)
        width = max(1, round(self.mean_seconds * rate))
        return frames - running_mean(frames, counted, width, _MEAN_PRIOR_SECONDS * rate)


def _rows_to_learn_from(heard: Sequence[_Heard]) -> list[Ints]:
    """Of each excerpt, evenly spaced frames that are not digital silence, unless all frames are."""
    rows = [np.flatnonzero(~one.excerpt.silent(len(one.frames))) for one in heard]
    if not any(map(len, rows)):
        rows = [np.arange(len(one.frames)) for one in heard]
    stride = max(1, sum(map(len, rows)) // _ENOUGH_FRAMES)
    return [own[::stride] for own in rows]


def _tally(progress: Progress, total: float) -> Callable[[float], None]:
    """A function that is told of each piece of work done, and tells `progress` their share."""
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done
        done += amount
        progress(done / total)

    return advance
