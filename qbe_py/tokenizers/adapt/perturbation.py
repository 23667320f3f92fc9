"""Queries made up from an archive: short cuts, as another voice and microphone might give them."""

from typing import NamedTuple

import numpy as np
import soxr

from qbe_py.arrays import Floats, Ints
from qbe_py.tokenizers.excerpt import frame_count

_CUT_SECONDS = (0.36, 0.8)
_LOG_SPEED = 0.22
"""Playing faster or slower scales the pitch and the formants, as the size of a speaker does."""
_COLOUR_DB = 5
_NOISE_DB = (20, 60)
_TELEPHONE_SHARE = 0.35
_TELEPHONE_HZ = 3850


class Cut(NamedTuple):
    samples: Floats
    rate: int
    start: float
    """Seconds into the samples that it was cut from."""
    speed: float

    def places(self, frame_rate: float) -> Ints:
        """For each of its frames, the frame of what it was cut from that holds the same sound."""
        middles = np.arange(frame_count(len(self.samples) / self.rate, frame_rate)) + 0.5
        return (self.start * frame_rate + middles * self.speed).astype(np.int64)


def random_cut(samples: Floats, rate: int, rng: np.random.Generator) -> Cut:
    """The louder of two random places, so that cuts are mostly speech. Half are perturbed."""
    perturbed = rng.random() < 0.5
    speed = float(np.exp(rng.uniform(-_LOG_SPEED, _LOG_SPEED))) if perturbed else 1.0
    length = min(len(samples), round(rng.uniform(*_CUT_SECONDS) * speed * rate))
    starts = rng.integers(len(samples) - length + 1, size=2)
    start = max(starts, key=lambda at: samples[at : at + length].std())
    cut = samples[start : start + length]
    if perturbed and length > rate // 20:
        other_voice = soxr.resample(cut, rate * speed, rate)
        return Cut(_recoloured(other_voice, rate, rng), rate, start / rate, speed)
    return Cut(cut.copy(), rate, start / rate, 1.0)


def _recoloured(samples: Floats, rate: int, rng: np.random.Generator) -> Floats:
    """Through a random smooth filter, sometimes a telephone's band, and with some noise."""
    size = 1 << len(samples).bit_length()
    hertz = np.fft.rfftfreq(size, 1 / rate)
    decibels = np.interp(np.sqrt(hertz / 8000), np.linspace(0, 1, 6), rng.normal(0, _COLOUR_DB, 6))
    gain = 10 ** (decibels / 20)
    noise = rng.normal(size=len(samples)) * samples.std() * 10 ** (-rng.uniform(*_NOISE_DB) / 20)
    if rng.random() < _TELEPHONE_SHARE:
        gain[hertz > _TELEPHONE_HZ] = 0
    filtered = np.fft.irfft(np.fft.rfft(samples + noise, size) * gain, size)
    return filtered[: len(samples)].astype(np.float32)
