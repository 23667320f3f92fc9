"""Whisper's input: the log energies of mel bands, 100 times a second."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qbe_py.arrays import Floats

SAMPLE_RATE = 16_000
_WIDTH, _STEP = 400, 160
_HANN = np.hanning(_WIDTH + 1)[:-1].astype(np.float32)
_LEVEL = 0.05
"""The root mean square of ordinary speech recordings. Whisper's features depend on the gain."""
_RANGE = 8
"""Powers of ten below the loudest band that are told apart."""


def log_mel(samples: Floats, bands: int) -> Floats:
    """(frames, bands) features of 16 kHz samples, whatever their gain."""
    levelled = samples * np.float32(_LEVEL / max(float(samples.std()), 1e-6))
    frames = sliding_window_view(np.pad(levelled, _WIDTH // 2, "reflect"), _WIDTH)[::_STEP][:-1]
    spectra = np.fft.rfft(frames * _HANN)
    energies = (np.square(spectra.real) + np.square(spectra.imag)) @ _bank(bands)
    logs = np.log10(np.maximum(energies, 1e-10), dtype=np.float32)
    return (np.maximum(logs, logs.max() - _RANGE) + 4) / 4


@cache
def _bank(bands: int) -> Floats:
    """(bins, bands) triangles of equal area on Slaney's scale, which is linear up to 1 kHz."""
    knee, mels_an_e_fold = 15, 27 / np.log(6.4)
    mels = np.linspace(0, knee + mels_an_e_fold * np.log(SAMPLE_RATE / 2000), bands + 2)
    edges = 1000 * np.where(mels < knee, mels / knee, np.exp((mels - knee) / mels_an_e_fold))
    hertz = np.fft.rfftfreq(_WIDTH, 1 / SAMPLE_RATE)
    triangles = [
        np.interp(hertz, [low, middle, high], [0, 2 / (high - low), 0])
        for low, middle, high in sliding_window_view(edges, 3)
    ]
    return np.stack(triangles, axis=1).astype(np.float32)
