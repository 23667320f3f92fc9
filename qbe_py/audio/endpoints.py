"""Finding the word in a query as people record it, with room noise before and after."""

import numpy as np

from qbe_py.arrays import Floats

_HOP_SECONDS = 0.01
_RANGE_DB = 45
"""Speech is never this far under the word's peak."""
_OVER_NOISE_DB = 6
_LEAST_PEAK_DB = 10
"""If the loudest band never rises so far over the quietest stretch, that stretch is speech too."""
_PAUSE_HOPS = 25
"""A stop's closure is shorter than this, so a shorter lull neither ends a word nor is noise."""
_MARGIN_HOPS = 2
_LEAST_SHARE = 0.2
"""A sound apart from the word with less than this share of its loudness is a click or a breath."""


def speech_span(samples: Floats, rate: int) -> slice:
    """The samples that hold the speech. A query that is cut tight stays whole."""
    hop = round(rate * _HOP_SECONDS)
    count = len(samples) // hop
    if count < 2 * _PAUSE_HOPS:
        return slice(0, len(samples))
    levels = _band_levels(samples, rate, hop, count)
    # The noise is the quietest stretch that is longer than a closure. Each band has its own,
    # or a long s would pass for noise.
    stretches = np.lib.stride_tricks.sliding_window_view(levels, _PAUSE_HOPS - 5, axis=0)
    quietest = stretches.max(axis=2).argmin(axis=0)
    noise = np.median(stretches[quietest, np.arange(len(quietest))], axis=1)
    floor = np.maximum(noise + _OVER_NOISE_DB, levels.max() - _RANGE_DB)
    excess = np.maximum(levels - floor, 0).sum(axis=1)
    active = np.flatnonzero(excess)
    if not len(active) or (levels - noise)[:, levels.max(axis=0).argmax()].max() < _LEAST_PEAK_DB:
        return slice(0, len(samples))
    sounds = np.split(active, np.flatnonzero(np.diff(active) > _PAUSE_HOPS) + 1)
    loudness = np.array([len(sound) * np.sqrt(excess[sound].mean()) for sound in sounds])
    words = np.flatnonzero(loudness >= _LEAST_SHARE * loudness.max())
    first, last = sounds[words[0]][0], sounds[words[-1]][-1] + 1
    start = 0 if first < _PAUSE_HOPS - 5 else (first - _MARGIN_HOPS) * hop
    end = len(samples) if count - last < _PAUSE_HOPS - 5 else (last + _MARGIN_HOPS) * hop
    return slice(int(start), int(end))


def _band_levels(samples: Floats, rate: int, hop: int, count: int) -> Floats:
    """(count, bands) decibels. Bands let a weak fricative stand out from hum and rumble."""
    padded = np.pad(samples, (hop, 2 * hop), mode="reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, 3 * hop)[::hop][:count]
    frames = frames - frames.mean(axis=1, keepdims=True)
    power = np.abs(np.fft.rfft(frames * np.hanning(3 * hop))) ** 2
    edges = np.array([hertz for hertz in (100, 900, 2500) if hertz < rate / 2]) * 3 * hop // rate
    return 10 * np.log10(np.add.reduceat(power, edges, axis=1) + 1e-20)
