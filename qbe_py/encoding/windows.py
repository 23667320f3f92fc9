"""Cutting clips into windows, so that a recording of any length takes bounded memory."""

from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import probe
from qbe_py.errors import InputError
from qbe_py.tokenizers.excerpt import frame_count

HOP_SECONDS = 38
CONTEXT_SECONDS = 2
"""Heard on each side of a window, so that its edge frames are as they would be in the whole."""


class Window(NamedTuple):
    """Times are seconds from the clip's start."""

    clip: Clip
    start: float
    end: float
    keep_start: float
    keep_end: float
    last: bool

    @classmethod
    def whole(cls, clip: Clip, duration: float) -> "Window":
        return cls(clip, 0, duration, 0, duration, last=True)

    @property
    def duration(self) -> float:
        return self.end - self.start

    def span(self) -> Clip:
        """The audio that is heard."""
        return replace(
            self.clip, start=self.clip.start + self.start, end=self.clip.start + self.end
        )

    def heard(self, rate: float) -> slice:
        """The clip's frames that the window covers."""
        return slice(round(self.start * rate), frame_count(self.end, rate))

    def kept(self, rate: float) -> slice:
        """Those of the window's own frames that are not context."""
        first = self.heard(rate).start
        stop = frame_count(self.keep_end, rate)
        return slice(
            (frame_count(self.keep_start, rate) if self.keep_start else 0) - first, stop - first
        )


def duration_of(clip: Clip) -> float:
    length = probe(Path(clip.path)).duration
    duration = min(length, length if clip.end is None else clip.end) - clip.start
    if duration <= 0:
        raise InputError(f"{clip.path}: no audio from {clip.start:g} s: it lasts {length:.3f} s")
    return duration


def windows(clip: Clip, duration: float) -> list[Window]:
    starts = range(0, max(1, int(duration) - CONTEXT_SECONDS), HOP_SECONDS)
    ends = [*starts[1:], duration]
    return [
        Window(
            clip,
            max(0, start - CONTEXT_SECONDS),
            min(duration, end + CONTEXT_SECONDS),
            start,
            end,
            end == duration,
        )
        for start, end in zip(starts, ends, strict=True)
    ]
