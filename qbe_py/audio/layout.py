"""Laying out a file's sound: its tracks side by side as channels, and its parts end to end."""

from collections.abc import Iterator
from itertools import accumulate, chain, pairwise

import av
import numpy as np

from qbe_py.arrays import Floats
from qbe_py.audio.contents import contents_of
from qbe_py.audio.ffmpeg import Piece, pieces
from qbe_py.audio.framing import File
from qbe_py.audio.measuring import Sound
from qbe_py.errors import InputError


def blocks(file: File, starts: range) -> Iterator[Floats]:
    """(frames, channels) blocks from each start to the next. What no track holds is silence."""
    contents, readers = contents_of(file), []
    edges = pairwise(accumulate(contents.lengths, initial=0))
    for sounds, (start, stop) in zip(contents.parts, edges, strict=True):
        # A lone track fills every channel, though it be a mono part of a stereo file.
        widths = [sound.channels for sound in sounds] if len(sounds) > 1 else [contents.channels]
        for sound, (low, high) in zip(sounds, pairwise(accumulate(widths, initial=0)), strict=True):
            frames, channels = range(start, stop), slice(low, high)
            readers.append(_Reader(sound, frames, channels, contents.rate, starts.start))
    for first in starts:
        block = np.zeros((min(starts.step, starts.stop - first), contents.channels), np.float32)
        try:
            for reader in readers:
                reader.fill(block, first)
        except av.FFmpegError as error:
            raise InputError(f"{file.path}: cannot be read: {error.strerror}") from error
        yield block


class _Reader:
    """Reads a sound's frames in order, and gives them their place in the file."""

    def __init__(self, sound: Sound, frames: range, channels: slice, rate: int, first: int) -> None:
        self._frames, self._channels = frames, channels
        self._pieces = pieces(sound.track, max(0, first - frames.start) / rate, rate)
        self._held: list[Piece] = []
        """The piece in which the last block ended."""

    def fill(self, block: Floats, first: int) -> None:
        """Write the sound's share of a (frames, channels) block that starts at frame `first`."""
        start, stop = max(first, self._frames.start), min(first + len(block), self._frames.stop)
        if start >= stop:
            return
        own = block[:, self._channels]
        for piece in chain(self._held, self._pieces):
            at, samples = self._frames.start + piece.first, piece.samples
            if samples.shape[1] != own.shape[1]:
                samples = samples.mean(axis=1, keepdims=True)
            low, high = max(at, start), min(at + len(samples), stop)
            if low < high:
                own[low - first : high - first] = samples[low - at : high - at]
            if at + len(samples) >= stop:
                self._held = [piece]
                break
        if stop == self._frames.stop:
            self._pieces.close()
