"""Turning spoken examples into frames."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from qbe_py.arrays import Floats
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import read
from qbe_py.audio.endpoints import speech_span
from qbe_py.encoding.pipeline import Encoded, Pipeline
from qbe_py.encoding.windows import CONTEXT_SECONDS, Window, duration_of
from qbe_py.errors import InputError

SHORTEST_SECONDS = 0.1
LONGEST_SECONDS = 15
LONGEST_UNTRIMMED_SECONDS = 60
_LEAST_CONTEXT_SECONDS = 0.5
_QUIETEST = 1e-4
"""Three steps of 16-bit audio, which is what dither leaves of silence."""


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

    def trimmed(self) -> "Example":
        """Without the noise around the word. A span of a recording is heard in its context."""
        span = speech_span(self.samples, self.rate)
        start, end = (self.clip.start + at / self.rate for at in (span.start, span.stop))
        context = None
        if self.clip.end is not None and end - start >= SHORTEST_SECONDS:
            whole = replace(self.clip, start=0.0, end=None)
            if (length := duration_of(whole)) > self.duration + _LEAST_CONTEXT_SECONDS:
                heard = max(0, int(start) - CONTEXT_SECONDS), min(length, end + CONTEXT_SECONDS)
                context = Window(whole, *heard, start, end, last=True)
        clip = replace(self.clip, start=start, end=end)
        return Example(clip, self.samples[span], self.rate, context)

    def checked(self) -> "Example":
        """Refuses what cannot be a spoken word or phrase."""
        if self.duration < SHORTEST_SECONDS - 1e-3:
            raise InputError(
                f"{self.clip.path}: the query is too short: {self.duration:.3f} s of speech, and "
                f"the least is {SHORTEST_SECONDS} s"
            )
        if np.ptp(self.samples) < _QUIETEST:
            raise InputError(f"{self.clip.path}: the query is silent")
        if self.duration > LONGEST_SECONDS:
            raise _too_long(self.clip, self.duration)
        return self

    def encode(self, pipeline: Pipeline, names: Sequence[str]) -> Mapping[str, Encoded]:
        if self.context:
            return pipeline.encode(self.context, names)
        window = Window.whole(self.clip, self.duration)
        return pipeline.encode(window, names, True, lambda: (self.samples, self.rate))


def _too_long(clip: Clip, duration: float) -> InputError:
    return InputError(
        f"{clip.path}: the query is too long: {duration:.1f} s, and the most is {LONGEST_SECONDS} "
        f"s of speech. Point at the word, as in {Path(clip.path).name}@1.2-1.9"
    )
