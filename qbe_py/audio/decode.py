"""Audio files as mono samples."""

import math
import os
import stat
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.audio.clip import Clip
from qbe_py.audio.sndfile import open_sndfile
from qbe_py.audio.source import Source
from qbe_py.errors import InputError

RATES = range(2_000, 768_001)
_BLOCK = 1 << 20
"""Samples of all channels that are decoded at a time."""
_LOUDEST = 1e10
"""Float files may be on the scale of 32-bit integers. A sample beyond that is damage."""


class AudioInfo(NamedTuple):
    duration: float
    rate: int
    channels: int
    warning: str = ""
    """For the user, naming the file, if it can be read but may have lost its end."""


def probe(path: Path) -> AudioInfo:
    """What a file holds, which is not always what its header says. Decodes next to nothing."""
    with _opened(path) as source:
        warning = source.warning and f"{path}: {source.warning}"
        return AudioInfo(source.frames / source.rate, source.rate, source.channels, warning)


def read(clip: Clip) -> tuple[Floats, int]:
    """(samples,) mono float32 and their rate, the file's own. A span stops at the file's end."""
    pieces, rates = zip(*blocks(clip), strict=True)
    return pieces[0] if len(pieces) == 1 else np.concatenate(pieces), rates[0]


def blocks(clip: Clip) -> Iterator[tuple[Floats, int]]:
    """What `read` gives, in pieces of a few megabytes."""
    with _opened(Path(clip.path)) as source:
        rate = source.rate
        first, stop = _frames(clip, source)
        # `_mix` decides second by second, so a span needs whole seconds to mix as the file does.
        unit = rate if clip.channel is None and source.channels > 1 else 1
        begin, end = first // unit * unit, min(source.frames, math.ceil(stop / unit) * unit)
        step = max(1, _BLOCK // (rate * source.channels)) * rate
        source.seek(begin)
        for at in range(begin, end, step):
            wanted = min(step, end - at)
            block = source.read(wanted)
            if len(block) < wanted:
                raise InputError(
                    f"{clip.path}: truncated or damaged: the audio stops at "
                    f"{(at + len(block)) / rate:.2f} s of {source.frames / rate:.2f} s"
                )
            if not -_LOUDEST < block.min() <= block.max() < _LOUDEST:
                block = np.where(np.abs(block) < _LOUDEST, block, np.float32(0))
            mono = _mix(block, rate) if unit > 1 else block[:, (clip.channel or 1) - 1]
            yield np.ascontiguousarray(mono[max(0, first - at) : stop - at]), rate


def check_channel(clip: Clip, channels: int) -> None:
    if clip.channel is not None and not 1 <= clip.channel <= channels:
        has = "is mono" if channels == 1 else f"has channels 1 to {channels}"
        raise InputError(f"{clip.path}: there is no channel {clip.channel}: the file {has}")


def _frames(clip: Clip, source: Source) -> tuple[int, int]:
    """The clip's first frame and the one after its last."""
    check_channel(clip, source.channels)
    duration = source.frames / source.rate
    end = duration if clip.end is None else clip.end
    if 0 <= clip.start < end:
        first, stop = (round(min(time, duration) * source.rate) for time in (clip.start, end))
        if first < stop:
            return first, stop
    raise InputError(
        f"{clip.path}: no audio from {clip.start:g} to {end:g} s: the file lasts {duration:.3f} s"
    )


def _mix(block: Floats, rate: int) -> Floats:
    """The mean of (frames, channels), but one channel alone in any second where they cancel.

    A miswired lead inverts a channel, and the plain mean of such a recording is silence.
    """
    channels = block.shape[1]
    mono = block @ np.full(channels, 1 / channels, np.float32)
    for at in range(0, len(block), rate):
        second, mixed = block[at : at + rate], mono[at : at + rate]
        # The mean of unrelated channels has 1 / channels^2 of their total energy.
        if mixed @ mixed < 0.1 * np.vdot(second, second) / channels**2:
            energy = np.square(second).sum(axis=0)
            # The first loud one: the loudest would change, and click, from second to second.
            mixed[:] = second[:, np.argmax(energy >= energy.max() / 2)]
    return mono


@contextmanager
def _opened(path: Path) -> Iterator[Source]:
    try:
        source = _source(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    with closing(source):
        if source.frames <= 0:
            raise InputError(f"{path}: empty: it has a header but no samples")
        if source.rate not in RATES:
            raise InputError(
                f"{path}: a sample rate of {source.rate} Hz is not in {RATES[0]} to {RATES[-1]} Hz"
            )
        yield source


def _source(path: Path) -> Source:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        cause = "not an audio file" if os.access(path, os.R_OK) else "permission denied"
        raise InputError(f"{path}: {cause}")
    if status.st_size == 0:
        raise InputError(f"{path}: empty file (0 bytes)")
    if source := open_sndfile(path):
        return source
    from qbe_py.audio.ffmpeg import open_ffmpeg

    return open_ffmpeg(path)
