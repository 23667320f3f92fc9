"""A small convolutional network. `xp` is NumPy when it runs, and torch when it is trained."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qbe_py.arrays import Floats
from qbe_py.features.mel import mel_bank
from qbe_py.features.spectrum import speech_spectra

SAMPLE_RATE = 16_000
BANDS = 40
STACK = 2
"""Spectra of 10 ms in one frame."""
DILATIONS = (1, 2, 3, 1, 2, 1)
_FLOOR = 1e-6
"""Relative to the energy of loud frames."""
_TELEPHONE_BANDS = BANDS * 2 // 3
_PEAK_OVER_LOUD = 1.5
"""A stretch is raised until its loudest frame has this much energy, relative to `loudness`."""
_LEAST_OVER_NOISE = 30
"""15 dB. A pause is raised no nearer than this to the level of speech."""
_MOST_GAIN = 1e4


def spectra(samples: Floats) -> Floats:
    return speech_spectra(samples, SAMPLE_RATE, 25)


def bank(warp: float = 1) -> Floats:
    return mel_bank(BANDS, 257, SAMPLE_RATE, 64, 7600, warp)


def loudness(energies: Floats) -> Floats:
    """(..., 1, 1) energy of the loud frames of (..., frames, BANDS), in the telephone band."""
    frames = energies[..., :_TELEPHONE_BANDS].sum(axis=-1, keepdims=True)
    return np.quantile(frames, 0.95, axis=-2, keepdims=True).astype(np.float32) + 1


def running_loudness(energies: Floats, width: int) -> Floats:
    """(frames, 1) `loudness`, lowered where `width` frames in a row are all quieter than that.

    The running least of the running peak follows a quiet speaker's turn right up to its edges.
    """
    frames, whole = energies[:, :_TELEPHONE_BANDS].sum(axis=1), loudness(energies).item()
    if len(frames) <= width:
        return np.full((len(frames), 1), whole, np.float32)
    stretches = sliding_window_view(frames, width)
    needed = np.maximum(
        stretches.max(axis=1) / _PEAK_OVER_LOUD, stretches.min(axis=1) * _LEAST_OVER_NOISE
    )
    # Each frame takes the quietest of the stretches that hold it.
    local = sliding_window_view(np.pad(needed, width - 1, "edge"), width).min(axis=1)
    return local.clip(whole / _MOST_GAIN, whole)[:, None]


def inputs(relative: Floats) -> Floats:
    """(..., frames / STACK, STACK * BANDS) of band energies over their `loudness`."""
    logs = (np.log(relative + _FLOOR) + 8) / 3
    return logs.reshape(*logs.shape[:-2], -1, STACK * BANDS)


def forward(x: Any, weights: Mapping[str, Any], xp: Any = np) -> Any:
    """(..., frames, dimensions) embeddings of `inputs`."""

    def affine(x: Any, name: str) -> Any:
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def with_neighbours(x: Any, distance: int) -> Any:
        count = x.shape[-2]
        zeros = xp.zeros((*x.shape[:-2], distance, x.shape[-1]), dtype=x.dtype)
        padded = xp.concatenate([zeros, x, zeros], axis=-2)
        return xp.concatenate([padded[..., :count, :], x, padded[..., -count:, :]], axis=-1)

    x = affine(with_neighbours(x, 1), "first")
    for k, dilation in enumerate(DILATIONS):
        hidden = affine(with_neighbours(x, dilation), f"wide{k}")
        x = x + affine(hidden.clip(min=0), f"narrow{k}")
    return affine(x, "last")
