"""Turning spoken examples into frames."""

from collections.abc import Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from qbe_py.arrays import Floats
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import read
from qbe_py.audio.endpoints import find_utterances
from qbe_py.encoding.pace import at_running_pace
from qbe_py.encoding.pipeline import Encoded, Pipeline
from qbe_py.encoding.repetitions import group_takes
from qbe_py.encoding.windows import CONTEXT_SECONDS, Window, duration_of
from qbe_py.errors import InputError

SHORTEST_SECONDS = 0.1
LONGEST_SECONDS = 15
LONGEST_UNTRIMMED_SECONDS = 60
_LEAST_CONTEXT_SECONDS = 0.5
_QUIETEST = 1e-4
"""Three steps of 16-bit audio, which is what dither leaves of silence."""
_FRINGE_SECONDS = 0.015
"""The quiet that an utterance is found with, at each end."""
_BESIDE_SECONDS = 0.3
_ALONE_DB = 15
"""A word was said alone if all is this much quieter for _BESIDE_SECONDS on both sides."""


class Example(NamedTuple):
    clip: Clip
    samples: Floats
    rate: int
    context: Window | None = None
    """The speech around a span, if it is to be encoded as part of that."""

    @classmethod
    def read(cls, clip: Clip) -> "Example":
        if (duration := duration_of(clip)) > LONGEST_UNTRIMMED_SECONDS:
            raise _too_long(clip, duration)
        return cls(clip, *read(clip))

    @property
    def duration(self) -> float:
        return len(self.samples) / self.rate

    def takes(self, trim: bool) -> list["Example"]:
        """Each time that the query is said, without what surrounds it. Without `trim`, itself.

        A slow take comes at several paces, with one clip. Raises InputError if it cannot be a word.
        """
        if not trim:
            return [self._checked()]
        takes = group_takes(self.samples, self.rate, find_utterances(self.samples, self.rate))
        return [own._checked() for utterances in takes for own in self._take(utterances)]

    def _checked(self) -> "Example":
        if self.duration < SHORTEST_SECONDS - 1e-3:
            raise InputError(
                f"{_place(self.clip)}: the query is too short: {self.duration:.3f} s of speech, "
                f"and the least is {SHORTEST_SECONDS} s"
            )
        if np.ptp(self.samples) < _QUIETEST:
            raise InputError(f"{_place(self.clip)}: the query is silent")
        if self.duration > LONGEST_SECONDS:
            raise _too_long(self.clip, self.duration)
        return self

    def encode(self, pipeline: Pipeline, names: Sequence[str]) -> Mapping[str, Encoded]:
        if self.context:
            return pipeline.encode(self.context, names)
        window = Window.whole(self.clip, self.duration)
        return pipeline.encode(window, names, True, lambda: (self.samples, self.rate))

    def _take(self, utterances: Sequence[slice]) -> list["Example"]:
        """A span of running speech is heard in its context. Other speech is made more like it."""
        span = slice(utterances[0].start, utterances[-1].stop)
        start, end = (self.clip.start + at / self.rate for at in (span.start, span.stop))
        clip = replace(self.clip, start=start, end=end)
        take = Example(clip, self.samples[span], self.rate)
        if not SHORTEST_SECONDS <= take.duration <= LONGEST_SECONDS:
            return [take]
        if self.clip.end is not None and (context := take._context()):
            return [take._replace(context=context)]
        samples = _without_pauses(self.samples, self.rate, utterances)
        return [take._replace(samples=own) for own in at_running_pace(samples, self.rate)]

    def _context(self) -> Window | None:
        """The window of the file around this span, unless the span was said alone."""
        window = in_context(self.clip)
        if window.duration <= self.duration + _LEAST_CONTEXT_SECONDS:
            return None
        start, end = window.keep_start, window.keep_end
        before = max(0.0, start - _BESIDE_SECONDS)
        wider, _ = read(replace(self.clip, start=before, end=end + _BESIDE_SECONDS))
        first = round((start - before) * self.rate)
        sides = wider[:first], wider[first + len(self.samples) :]
        quiet = self.samples.std() * 10 ** (-_ALONE_DB / 20)
        if all(side.std() < quiet for side in sides if len(side)):
            return None
        return window


def in_context(span: Clip) -> Window:
    """The window that keeps a span of a recording, and hears the speech around it too."""
    whole = replace(span, start=0.0, end=None)
    length = duration_of(whole)
    end = min(length, span.end or length)
    heard = max(0, int(span.start) - CONTEXT_SECONDS), min(length, end + CONTEXT_SECONDS)
    return Window(whole, *heard, span.start, end, last=True)


def _without_pauses(samples: Floats, rate: int, utterances: Sequence[slice]) -> Floats:
    """A phrase as running speech has it."""
    fringe = round(_FRINGE_SECONDS * rate)
    cuts = [(one.stop - fringe, other.start + fringe) for one, other in pairwise(utterances)]
    edges = np.reshape([utterances[0].start, *chain(*cuts), utterances[-1].stop], (-1, 2))
    return np.concatenate([samples[start:stop] for start, stop in edges])


def _place(clip: Clip) -> str:
    """The file, and the times if it is not the whole that is meant."""
    if clip.end is None or not clip.start:
        return clip.path
    return f"{clip.path} from {round(clip.start, 3):g} to {round(clip.end, 3):g} s"


def _too_long(clip: Clip, duration: float) -> InputError:
    return InputError(
        f"{_place(clip)}: the query is too long: {duration:.1f} s, and the most is "
        f"{LONGEST_SECONDS} s of speech. Point at the word, as in {Path(clip.path).name}@1.2-1.9"
    )
