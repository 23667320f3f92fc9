"""Bringing a word that was said slowly to the pace of running speech.

The search stretches a query by at most two, and an encoder hears a drawn-out vowel as several.
"""

import numpy as np
import soxr

from qbe_py.arrays import Floats
from qbe_py.features.mel import mel_bank
from qbe_py.features.spectrum import speech_spectra

_RUNNING_CHANGE = 0.9
"""`_spectral_change` of words in running speech."""
_EXPONENT = 1.6
"""Words at a half and a third of their pace have a change of about 0.56 and 0.43."""
_WORD_SECONDS = 0.5
"""No query is hastened to less than this, for a short word may hold but one steady sound."""
_LEAST_SLOWNESS = 1.45
_MOST_SLOWNESS = 4.0
_GUESSES = (0.85, 1.05, 1.3)
"""Of the estimated slowness. It is rough, and averaging also evens out the filter's artefacts."""


def at_running_pace(samples: Floats, rate: int) -> list[Floats]:
    """The samples as they are, or if they are slow, hastened to each of a few likely paces."""
    if (slow := _slowness(samples, rate)) == 1:
        return [samples]
    return [hastened(samples, rate, min(slow * guess, _MOST_SLOWNESS)) for guess in _GUESSES]


def _slowness(samples: Floats, rate: int) -> float:
    """How many times as long speech lasts as it would in a sentence, or 1 if it is near that."""
    by_length = len(samples) / rate / _WORD_SECONDS
    if by_length < _LEAST_SLOWNESS:
        return 1.0
    by_change = (_RUNNING_CHANGE / _spectral_change(samples, rate)) ** _EXPONENT
    slow = min(by_length, by_change, _MOST_SLOWNESS)
    return slow if slow >= _LEAST_SLOWNESS else 1.0


def hastened(samples: Floats, rate: int, factor: float) -> Floats:
    """The samples `factor` times as fast at the same pitch, by FFmpeg's `atempo`."""
    import av.filter

    graph = av.filter.Graph()
    source = graph.add_abuffer(sample_rate=rate, format="flt", layout="mono")
    # Above 2, the filter would skip samples rather than blend them.
    steps = [graph.add("atempo", f"{factor**0.5:.4f}") for _ in range(2)]
    graph.link_nodes(source, *steps, graph.add("abuffersink")).configure()
    # The filter loses the end of its input.
    padded = np.pad(samples.astype(np.float32), (0, rate // 2))
    frame = av.AudioFrame.from_ndarray(padded[None], format="flt", layout="mono")
    frame.sample_rate = rate
    graph.push(frame)
    graph.push(None)
    pieces = []
    while True:
        try:
            pieces.append(graph.pull().to_ndarray()[0])
        except EOFError:
            return np.concatenate(pieces)[: round(len(samples) / factor)]


def _spectral_change(samples: Floats, rate: int) -> float:
    """How far the spectrum's envelope moves in 40 ms, as a share of its spread over the word."""
    from scipy.fft import dct

    spectra = speech_spectra(soxr.resample(samples, rate, 16000), 16000, 25)
    energies = spectra @ mel_bank(40, spectra.shape[1], 16000, 64, 7600)
    # The floor keeps the flutter of noise from counting as change.
    cepstra = dct(np.log(energies + 0.01 * energies.mean() + 1e-20), norm="ortho")[:, :13]
    smooth = (cepstra[:-2] + cepstra[1:-1] + cepstra[2:]) / 3
    change = np.linalg.norm(smooth[4:] - smooth[:-4], axis=1).mean()
    return float((change + 1e-6) / (np.linalg.norm(cepstra.std(axis=0)) + 1e-6))
