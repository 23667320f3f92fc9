"""Mel-frequency cepstral coefficients and their deltas."""

from functools import cache

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.features.mel import mel_bank

BANDS = 23
CEPSTRA = 13
LOW_HZ = 64.0
TOP = 0.95
"""The band ends at this share of the Nyquist frequency, below the roll-off of resamplers."""
ENERGY_FLOOR = 1.0
"""Just under the rounding noise of 16-bit audio, so that digital silence is no far outlier."""


@cache
def dct_basis(size: int, count: int) -> Floats:
    """(size, count) first cosines of the DCT-II, all scaled by sqrt(2 / size) as in HTK."""
    angles = np.outer(np.arange(size) + 0.5, np.arange(count)) * np.pi / size
    return (np.sqrt(2 / size) * np.cos(angles)).astype(np.float32)


def cepstra(spectra: Floats, rate: int, warp: float = 1) -> Floats:
    """(frames, 13) c0 to c12 of (frames, bins) power spectra. Normalisation would undo a lifter."""
    bank = mel_bank(BANDS, spectra.shape[1], rate, LOW_HZ, TOP * rate / 2, warp)
    return np.log(np.maximum(spectra @ bank, ENERGY_FLOOR)) @ dct_basis(BANDS, CEPSTRA)


def levels(features: Floats) -> Floats:
    """(frames,) mean log energies of the bands, from c0."""
    return features[:, 0] / (2 * BANDS) ** 0.5


def with_deltas(frames: Floats, order: int) -> Floats:
    """Append `order` derivatives, each the regression over five frames of the one before."""
    parts = [frames]
    around = np.clip(np.arange(-2, len(frames) + 2), 0, len(frames) - 1)
    for _ in range(order):
        padded = parts[-1][around]
        parts.append((padded[3:-1] - padded[1:-3] + 2 * (padded[4:] - padded[:-4])) / 10)
    return np.concatenate(parts, axis=1)
