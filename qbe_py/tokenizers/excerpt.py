"""The unit of speech that tokenizers see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soxr

from qbe_py.arrays import Bools, Floats, Ints
from qbe_py.audio.clip import Clip


class Phone(NamedTuple):
    """A phone label, with times in seconds from the start of its excerpt."""

    start: float
    end: float
    label: str


@dataclass(frozen=True)
class Excerpt:
    """A whole short recording, a window of a long one (under a minute), or a query's example.

    Audio and streams are fetched on each call and not kept, so hours of excerpts take no memory.
    """

    clip: Clip
    start: float
    """Seconds into the audio file."""
    duration: float
    audio: Callable[[], tuple[Floats, int]]
    """Mono samples in [-1, 1], and their rate."""
    stream: Callable[[str], Floats]
    """(frames, dimensions) float32 output of a tokenizer named in `Tokenizer.inputs`."""
    is_query: bool = False
    phones: Sequence[Phone] = ()
    """Given only to `fit`, and only for tokenizers that are `supervised`."""
    variant: Callable[[Floats, int], "Excerpt"] | None = None
    """Given only to `fit`: makes a query of other samples, to see how the streams change."""
    silent: Callable[[int], Bools] = lambda count: np.zeros(count, bool)
    """Which of so many equal frames are digital silence, which says nothing about the speech."""

    def samples(self, rate: int) -> Floats:
        samples, native = self.audio()
        return samples if native == rate else soxr.resample(samples, native, rate)


def frame_count(duration: float, rate: float) -> int:
    """Frames in a stream: frame t stands for the time from t / rate to (t + 1) / rate."""
    return max(1, int(duration * rate + 0.5))


def to_length(frames: Floats, count: int) -> Floats:
    """Drop frames from the end, or repeat the last one, to leave `count`."""
    if len(frames) >= count:
        return frames[:count]
    return np.pad(frames, ((0, count - len(frames)), (0, 0)), mode="edge")


def at_rate(frames: Ints, rate: float, other_rate: float, count: int | Ints) -> Ints:
    """The frames, of `count` at `other_rate`, that hold the middles of `frames` at `rate`."""
    return np.minimum(((frames + 0.5) * (other_rate / rate)).astype(np.int64), count - 1)
