"""Audio files as mono samples."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from qbe_py.arrays import Floats
from qbe_py.audio.clip import Clip
from qbe_py.errors import InputError


class AudioInfo(NamedTuple):
    duration: float
    rate: int
    channels: int


def _open(path: Path) -> soundfile.SoundFile:
    try:
        return soundfile.SoundFile(path)
    except soundfile.LibsndfileError as error:
        raise InputError(f"{path}: {error.error_string}") from error


def probe(path: Path) -> AudioInfo:
    with _open(path) as file:
        return AudioInfo(file.frames / file.samplerate, file.samplerate, file.channels)


def blocks(clip: Clip) -> Iterator[tuple[Floats, int]]:
    with _open(Path(clip.path)) as file:
        rate = file.samplerate
        first = round(clip.start * rate)
        stop = file.frames if clip.end is None else min(file.frames, round(clip.end * rate))
        if first >= stop:
            raise InputError(f"{clip.path}: holds no audio from {clip.start} s on")
        if first:
            file.seek(first)
        for at in range(first, stop, 1 << 18):
            block = file.read(min(1 << 18, stop - at), "float32", always_2d=True)
            yield (block.mean(axis=1) if clip.channel is None else block[:, clip.channel - 1]), rate


def read(clip: Clip) -> tuple[Floats, int]:
    pieces = list(blocks(clip))
    return np.concatenate([samples for samples, _ in pieces]), pieces[0][1]
