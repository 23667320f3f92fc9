"""A stretch of speech, with its context, as a sound and a picture small enough to embed."""

import base64
import io
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from msgspec.structs import replace
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from qbe_py.arrays import Floats
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import read

CONTEXT = 1.0
"""Seconds on each side."""
_RATE = 16000
_MOST_GAIN = 30.0
_WINDOW, _HOP, _FFT = 96, 80, 256
"""Samples. A 6 ms window gives the wide-band picture, with formants, that phoneticians read."""
_TOP_HZ = 6000
_RANGE_DB = 50


class Snippet(NamedTuple):
    sound: str
    """MP3, which every browser decodes, in base 64."""
    picture: str
    """JPEG, in base 64."""
    duration: float
    before: float
    """Seconds of context ahead of the span: less than `CONTEXT` near the start of the file."""
    length: float
    """Seconds of the span itself."""


def cut(clip: Clip) -> Snippet:
    before = min(CONTEXT, clip.start)
    end = None if clip.end is None else clip.end + CONTEXT
    samples, rate = read(replace(clip, start=clip.start - before, end=end))
    duration = len(samples) / rate
    length = (
        duration - before if clip.end is None else min(duration - before, clip.end - clip.start)
    )
    if rate != _RATE:
        samples = soxr.resample(samples, rate, _RATE)
    samples = np.pad(samples, (0, max(0, _HOP - len(samples))))
    # Field recordings differ widely in level.
    samples *= 0.8 / max(np.abs(samples).max(), 1 / _MOST_GAIN)
    sound, picture = io.BytesIO(), io.BytesIO()
    soundfile.write(sound, samples, _RATE, format="MP3", compression_level=0.8)
    Image.fromarray(spectrogram(samples)).save(picture, "JPEG", quality=45, optimize=True)
    sound_text, picture_text = (base64.b64encode(f.getvalue()).decode() for f in (sound, picture))
    return Snippet(sound_text, picture_text, duration, before, max(0, length))


def spectrogram(samples: Floats) -> np.typing.NDArray[np.uint8]:
    """(frequencies from the top down, frames) grey levels, darker where louder, of 16 kHz audio."""
    emphasised = np.pad(np.diff(samples), _WINDOW // 2)
    frames = sliding_window_view(emphasised, _WINDOW)[::_HOP] * np.hanning(_WINDOW)
    spectrum = np.abs(np.fft.rfft(frames, _FFT))[:, : _FFT * _TOP_HZ // _RATE]
    decibels = 20 * np.log10(np.maximum(spectrum, 1e-9) / max(spectrum.max(), 1e-3))
    return (255 * np.clip(-decibels.T[::-1] / _RANGE_DB, 0, 1)).astype(np.uint8)
