"""Stretches of speech as a page plays and draws them."""

import io
import math

import numpy as np
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from qbe_py.arrays import Floats

CONTEXT = 1.0
"""Seconds that are shown on each side of a hit."""
RATE = 16000
"""Of the audio that is drawn, and of the MP3."""
_HIGHEST_RATE = 48000
_MOST_GAIN = 30.0
_WINDOW, _HOP, _FFT = 96, 80, 256
"""Samples. A 6 ms window gives the wide-band picture, with formants, that phoneticians read."""
_FEWEST_COLUMNS, _MOST_COLUMNS = 400, 3000
_TOP_HZ = 6000
_RANGE_DB = 50


def wav(samples: Floats, rate: int) -> bytes:
    """A WAV file at an even level, and at the recording's own rate if browsers take that."""
    new_rate = min(max(rate, RATE), _HIGHEST_RATE)
    file = io.BytesIO()
    soundfile.write(file, _levelled(samples, rate, new_rate), new_rate, format="WAV")
    return file.getvalue()


def mp3(samples: Floats, rate: int) -> bytes:
    """An MP3 file at an even level, small enough to embed a thousand of."""
    file = io.BytesIO()
    soundfile.write(file, _levelled(samples, rate, RATE), RATE, format="MP3", compression_level=0.8)
    return file.getvalue()


def jpeg(samples: Floats, rate: int, quality: int = 75) -> bytes:
    """The spectrogram as a JPEG file."""
    file = io.BytesIO()
    picture = Image.fromarray(spectrogram(_levelled(samples, rate, RATE)))
    picture.save(file, "JPEG", quality=quality, optimize=True)
    return file.getvalue()


def spectrogram(samples: Floats) -> np.typing.NDArray[np.uint8]:
    """(frequencies from the top down, frames) grey levels, darker where louder, of 16 kHz audio."""
    hop = max(min(_HOP, len(samples) // _FEWEST_COLUMNS), math.ceil(len(samples) / _MOST_COLUMNS))
    emphasised = np.pad(np.diff(samples), _WINDOW // 2)
    frames = sliding_window_view(emphasised, _WINDOW)[::hop] * np.hanning(_WINDOW)
    spectrum = np.abs(np.fft.rfft(frames, _FFT))[:, : _FFT * _TOP_HZ // RATE]
    decibels = 20 * np.log10(np.maximum(spectrum, 1e-9) / max(spectrum.max(), 1e-3))
    return (255 * np.clip(-decibels.T[::-1] / _RANGE_DB, 0, 1)).astype(np.uint8)


def peaks(samples: Floats, count: int) -> list[float]:
    """A waveform's outline: the greatest amplitude in each of up to `count` equal runs."""
    count = min(count, len(samples))
    starts = np.arange(count) * len(samples) // count
    return np.maximum.reduceat(np.abs(samples), starts).astype(float).round(5).tolist()


def _levelled(samples: Floats, rate: int, new_rate: int) -> Floats:
    """Resampled, and scaled to one peak, since field recordings differ widely in level."""
    if rate != new_rate:
        samples = soxr.resample(samples, rate, new_rate)
    samples = np.pad(samples, (0, max(0, _HOP - len(samples))))
    return samples * (0.8 / max(np.abs(samples).max(), 1 / _MOST_GAIN))
