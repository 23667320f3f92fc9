"""Finding the speech in a query as people record it, among silence, noise, clicks and breath.

Every word has a vowel: a loud, periodic stretch, which none of those others is. So the vowels are
found first, and each is then widened to its consonants, as far as they stand out from the noise on
that side. Nothing rests on one noise level for the whole file, which a gate or a gain control
would upset.
"""

from typing import NamedTuple

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from qbe_py.arrays import Bools, Floats

_RATE, _HOP, _WIDTH = 16000, 160, 640
_FFT_SIZE = 1024
_BAND_STARTS_HZ = (100, 900, 2500)
_PITCH_BAND_HZ = (70, 1500)
_PERIODS = slice(_RATE // 500, _RATE // 65)
_BLOCK_HOPS = 4096

# Lengths are in hops of 10 ms.
_SHORTEST_VOWEL = 4
_STEADY = 8
"""Noise is the quietest level that lasts this long."""
_NOISE_REACH = 60
_NEIGHBOURHOOD = 300
"""A sound is loud or quiet beside those within this reach."""
_CLOSURE = 11
"""A consonant may stand this far from the rest of its word, as the s of "stop" does."""
_DETACHED = range(6, 23)
"""The length of such a consonant. A click is shorter, and a breath longer."""
_LONGEST_CONSONANTS = 40
_PAUSE = 18
_LEAST_MARGIN, _SURE_MARGIN = 6, 13

_PERIODIC = 0.55
_VOWEL_RANGE_DB = 24
_CREAK_RANGE_DB = 12
_CONSONANT_RANGE_DB = 30
_VOWEL_OVER_NOISE_DB = 9
_STRAY_DB = 16
"""An utterance this far under its neighbour is someone else's, or a murmur."""
_OVER_NOISE_DB = 5
_SPEECH_RANGE_DB = 42
_GATED_DB = 55
"""What lies this far under the speech tells nothing of the noise beside it."""
_NOISE_DB = 12
"""Noise lies at least this far under the speech."""


class _Run(NamedTuple):
    """Hops from `start` up to `stop`."""

    start: int
    stop: int


def find_utterances(samples: Floats, rate: int) -> list[slice]:
    """The samples of each stretch of speech between pauses.

    A query that is cut tight stays whole, and so does one in which no speech stands out.
    """
    whole = [slice(0, len(samples))]
    if len(samples) < rate * 2 * _STEADY * _HOP / _RATE:
        return whole
    bands, periodicity = _analyse(soxr.resample(samples.astype(np.float32), rate, _RATE))
    vowels, peak = _vowels(_total(bands[:, :2]), periodicity > _PERIODIC)
    if not vowels:
        # A whisper has no pitch.
        vowels, peak = _vowels(_total(bands), np.ones(len(bands), bool))
    if not vowels:
        return whole
    runs = _joined([_widened(vowel, bands, peak[vowel.start]) for vowel in vowels])
    level = _total(bands)
    runs = [run for run in runs if level[slice(*run)].max() > peak[run.start] - _STRAY_DB] or runs
    hop = rate * _HOP / _RATE
    return [
        slice(
            round(start * hop) if _is_margin(level[:start], peak[start]) else 0,
            round(stop * hop) if _is_margin(level[stop:], peak[start]) else len(samples),
        )
        for start, stop in runs
    ]


def _is_margin(level: Floats, peak: float) -> bool:
    """Whether the hops between speech and an end of the file are more than a weak consonant.

    In a word that is cut tight, such a consonant is the quietest sound, and passes for noise.
    """
    if len(level) >= _SURE_MARGIN:
        return True
    return len(level) >= _LEAST_MARGIN and bool(np.median(level) < peak - _CONSONANT_RANGE_DB)


def _analyse(samples: Floats) -> tuple[Floats, Floats]:
    """Each hop's (bands,) decibels, and its periodicity: about 1 for a vowel and 0.3 for hiss.

    Bands let a weak fricative stand out from hum and rumble. Periodicity is the autocorrelation's
    peak among the periods of a voice, corrected for the window as in Boersma (1993).
    """
    padded = np.pad(samples, ((_WIDTH - _HOP) // 2, _WIDTH), mode="reflect")
    frames = sliding_window_view(padded, _WIDTH)[::_HOP][: len(samples) // _HOP]
    window = np.hanning(_WIDTH).astype(np.float32)
    taper = np.fft.irfft(np.abs(np.fft.rfft(window, _FFT_SIZE)) ** 2)
    hertz = np.fft.rfftfreq(_FFT_SIZE, 1 / _RATE)
    pitched = (hertz > _PITCH_BAND_HZ[0]) & (hertz < _PITCH_BAND_HZ[1])
    bands, periodicity = [], []
    for at in range(0, len(frames), _BLOCK_HOPS):
        block = frames[at : at + _BLOCK_HOPS]
        block = (block - block.mean(axis=1, keepdims=True)) * window
        power = np.abs(np.fft.rfft(block, _FFT_SIZE)) ** 2
        bands.append(np.add.reduceat(power, np.searchsorted(hertz, _BAND_STARTS_HZ), axis=1))
        likeness = np.fft.irfft(power * pitched)
        peaks = (likeness[:, _PERIODS] / taper[_PERIODS]).max(axis=1)
        periodicity.append(peaks * taper[0] / (likeness[:, 0] + 1e-20))
    return 10 * np.log10(np.concatenate(bands) + 1e-20), np.concatenate(periodicity)


def _vowels(level: Floats, periodic: Bools) -> tuple[list[_Run], Floats]:
    """The loud periodic runs, and for each hop the level of the loudest such sound near it."""
    lasting = np.zeros(len(level), bool)
    for run in _runs(periodic):
        lasting[slice(*run)] = run.stop - run.start >= _SHORTEST_VOWEL
    # A click during a hum is loud and periodic, but its level does not last.
    held = _around(np.where(lasting, level, -np.inf), _SHORTEST_VOWEL // 2).min(axis=1)
    peak = _around(held, _NEIGHBOURHOOD).max(axis=1)
    steady = _steady(level[:, None], peak)[:, 0]
    noise = _around(steady, _NEIGHBOURHOOD // 2).min(axis=1)
    # Amid gated silence, a sound with no quieter part is the word itself and not the noise.
    gated = _around(level < peak - _GATED_DB, _NEIGHBOURHOOD // 2).any(axis=1)
    noise[gated & (noise > peak - _NOISE_DB)] = -np.inf
    least = np.maximum(peak - _VOWEL_RANGE_DB, noise + _VOWEL_OVER_NOISE_DB)
    voiced = lasting & (level > least) & np.isfinite(peak)
    vowels = [run for run in _runs(voiced) if run.stop - run.start >= _SHORTEST_VOWEL]
    # A creaky vowel has no pitch, but is as loud as the one beside it, and outlasts a click.
    beside = np.asarray(_around(voiced, _PAUSE).any(axis=1))
    creaky = [
        run
        for run in _runs(level > np.maximum(least, peak - _CREAK_RANGE_DB))
        if run.stop - run.start >= _STEADY and beside[slice(*run)].any()
    ]
    return (vowels + creaky if vowels else []), peak


def _widened(vowel: _Run, bands: Floats, peak: float) -> _Run:
    """A vowel with the consonants before and after it."""
    before = bands[max(0, vowel.start - _NOISE_REACH) : vowel.start][::-1]
    after = bands[vowel.stop : vowel.stop + _NOISE_REACH]
    return _Run(vowel.start - _consonants(before, peak), vowel.stop + _consonants(after, peak))


def _consonants(bands: Floats, peak: float) -> int:
    """How many of these hops, which lead away from a vowel, belong to its word."""
    if len(bands) < _STEADY:
        return len(bands)
    noise = _steady(bands, peak).min(axis=0)
    if _total(noise) > peak - _NOISE_DB:
        noise = np.full_like(noise, -np.inf)
    audible = bands > np.maximum(noise + _OVER_NOISE_DB, peak - _SPEECH_RANGE_DB)
    reach = 0
    for start, stop in _runs(audible.any(axis=1)):
        if start - reach > _CLOSURE or (start - reach > 2 and stop - start not in _DETACHED):
            break
        reach = stop
    return min(reach, _LONGEST_CONSONANTS)


def _steady(bands: Floats, peak: Floats | float) -> Floats:
    """(hops, bands) mean decibels around each hop, or infinity where a gate has closed."""
    levels = np.where((_total(bands) < peak - _GATED_DB)[:, None], np.inf, bands)
    # The hops at a gate's edge are only partly silent.
    edge = np.isinf(_around(levels, _STEADY // 2 + 2)).any(axis=-1)
    return np.where(edge, np.inf, _around(levels, _STEADY // 2).mean(axis=-1))


def _joined(runs: list[_Run]) -> list[_Run]:
    """Runs with no pause between them, as one."""
    joined: list[_Run] = []
    for run in sorted(runs):
        if joined and run.start - joined[-1].stop < _PAUSE:
            joined[-1] = _Run(joined[-1].start, max(joined[-1].stop, run.stop))
        else:
            joined.append(run)
    return joined


def _runs(flags: Bools) -> list[_Run]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False))
    return [_Run(*pair) for pair in edges.reshape(-1, 2).tolist()]


def _around(values: Floats | Bools, reach: int) -> Floats:
    """A view with a last axis that holds each hop's neighbours within `reach`."""
    padding = [(reach, reach)] + [(0, 0)] * (values.ndim - 1)
    return sliding_window_view(np.pad(values, padding, mode="edge"), 2 * reach + 1, axis=0)


def _total(bands: Floats) -> Floats:
    return 10 * np.log10((10 ** (bands / 10)).sum(axis=-1) + 1e-20)
