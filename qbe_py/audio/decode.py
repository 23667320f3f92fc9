"""Audio files as mono samples."""

import math
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.audio import plain
from qbe_py.audio.clip import Clip
from qbe_py.audio.framing import AudioInfo, File
from qbe_py.errors import InputError

RATES = range(2_000, 768_001)
_BLOCK = 1 << 20
"""Samples of all channels that are decoded at a time."""
_LOUDEST = 1e10
"""Float files may be on the scale of 32-bit integers. A sample beyond that is damage."""


class _Measured(NamedTuple):
    file: File
    info: AudioInfo
    plain: bool


def probe(path: Path) -> AudioInfo:
    """What a file holds, which is not always what its header says. Decodes next to nothing."""
    info = _measured(path).info
    return info._replace(warning=f"{path}: {info.warning}") if info.warning else info


def read(clip: Clip) -> tuple[Floats, int]:
    """(samples,) mono float32 and their rate, the file's own. A span stops at the file's end."""
    parts, rates = zip(*blocks(clip), strict=True)
    return parts[0] if len(parts) == 1 else np.concatenate(parts), rates[0]


def blocks(clip: Clip) -> Iterator[tuple[Floats, int]]:
    """What `read` gives, in pieces of a few megabytes."""
    measured = _measured(Path(clip.path))
    duration, rate, channels, _ = measured.info
    check_channel(clip, channels)
    first, stop = _frames(clip, duration, rate)
    # `_mix` decides second by second, so a span needs whole seconds to mix as the file does.
    unit = rate if clip.channel is None and channels > 1 else 1
    begin, end = first // unit * unit, min(round(duration * rate), math.ceil(stop / unit) * unit)
    starts = range(begin, end, max(1, _BLOCK // (rate * channels)) * rate)
    for at, block in zip(starts, _all_channels(measured, starts), strict=True):
        if not -_LOUDEST < block.min() <= block.max() < _LOUDEST:
            block = np.where(np.abs(block) < _LOUDEST, block, np.float32(0))
        mono = _mix(block, rate) if unit > 1 else block[:, (clip.channel or 1) - 1]
        yield np.ascontiguousarray(mono[max(0, first - at) : stop - at]), rate


def check_channel(clip: Clip, channels: int) -> None:
    if clip.channel is not None and not 1 <= clip.channel <= channels:
        has = "is mono" if channels == 1 else f"has channels 1 to {channels}"
        raise InputError(f"{clip.path}: there is no channel {clip.channel}: the file {has}")


def _measured(path: Path) -> _Measured:
    try:
        measured = _measure(File.of(path))
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from error
    if (rate := measured.info.rate) not in RATES:
        raise InputError(
            f"{path}: a sample rate of {rate} Hz is not in {RATES[0]} to {RATES[-1]} Hz"
        )
    return measured


@lru_cache(1 << 14)
def _measure(file: File) -> _Measured:
    if info := plain.measure(file):
        return _Measured(file, info, plain=True)
    from qbe_py.audio.contents import contents_of

    contents = contents_of(file)
    info = AudioInfo(
        contents.seconds, contents.rate, contents.channels, "; ".join(contents.warnings)
    )
    return _Measured(file, info, plain=False)


def _all_channels(measured: _Measured, starts: range) -> Iterator[Floats]:
    """(frames, channels) blocks from each start to the next. FFmpeg takes over at any damage."""
    for block in plain.blocks(measured.file, starts) if measured.plain else ():
        starts = range(starts.start + starts.step, starts.stop, starts.step)
        yield block
    if starts:
        from qbe_py.audio import layout

        yield from layout.blocks(measured.file, starts)


def _frames(clip: Clip, duration: float, rate: int) -> tuple[int, int]:
    """The clip's first frame and the one after its last."""
    end = duration if clip.end is None else clip.end
    if 0 <= clip.start < end:
        first, stop = (round(min(time, duration) * rate) for time in (clip.start, end))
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
