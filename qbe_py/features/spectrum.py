"""Short-time power spectra."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qbe_py.arrays import Floats

FRAME_RATE = 100
"""Frames a second."""
INT16_SCALE = 32768
"""Kaldi and HTK take samples on the scale of 16-bit integers."""
PRE_EMPHASIS = 0.97


def centred_frames(samples: Floats, width: int, step: int) -> Floats:
    """(frames, width) views, with frame t centred on the samples from t * step to (t + 1) * step.

    The signal is mirrored at its ends, as Kaldi does without `snip_edges`. There is always a frame.
    """
    if not len(samples):
        return np.zeros((1, width), np.float32)
    count = max(1, (len(samples) + step // 2) // step)
    padded = np.pad(samples, (width // 2 - step // 2, width), mode="symmetric")
    return sliding_window_view(padded, width)[::step][:count]


def power_spectra(frames: Floats) -> Floats:
    """(frames, size / 2 + 1) powers of Hamming-windowed frames, padded to a power of two."""
    from scipy.fft import rfft  # Several times as fast as NumPy's on batches of float32.

    width = frames.shape[1]
    padded = np.zeros((len(frames), 1 << (width - 1).bit_length()), np.float32)
    np.multiply(frames, np.hamming(width).astype(np.float32), out=padded[:, :width])
    spectra = rfft(padded)
    return np.square(spectra.real) + np.square(spectra.imag)


def speech_spectra(samples: Floats, rate: int, frame_ms: float) -> Floats:
    """(frames, bins) power spectra of samples in [-1, 1], less DC and with pre-emphasis."""
    scaled = np.asarray(samples, np.float32) * INT16_SCALE
    frames = centred_frames(scaled, int(rate * frame_ms / 1000), rate // FRAME_RATE)
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames[:, 1:] -= PRE_EMPHASIS * frames[:, :-1]
    frames[:, 0] *= 1 - PRE_EMPHASIS
    return power_spectra(frames)
