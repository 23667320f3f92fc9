"""Synthetic words, as a microphone would give them."""

from functools import cache

import numpy as np
import soxr

from qbe_py.synthesis.voice import RATE as VOICE_RATE
from qbe_py.synthesis.voice import Voice

RATE = 16000


@cache
def said(word, words_a_minute=170, pitch=50):
    [samples] = Voice("en-us+m8", words_a_minute, pitch).say([word])
    return 0.7 * soxr.resample(samples, VOICE_RATE, RATE)


def recorded(*parts, noise=0.002):
    """Words and pauses, which are seconds, in a faintly noisy room. Gives each word's times too."""
    pieces = [part if np.ndim(part) else np.zeros(round(part * RATE)) for part in parts]
    edges = np.cumsum([0, *map(len, pieces)]) / RATE
    samples = np.concatenate(pieces) + np.random.default_rng(0).normal(
        0, noise, round(edges[-1] * RATE)
    )
    times = [(edges[k], edges[k + 1]) for k, part in enumerate(parts) if np.ndim(part)]
    return samples.astype(np.float32), times


def wordlist(words, repeats=(2, 1, 3)):
    """A list in which the words are said so many times in turn, each time a little differently."""
    parts, labels = [0.8], []
    for number, word in enumerate(words):
        for take in range(repeats[number % len(repeats)]):
            parts += [said(word, 170 - 12 * take, 50 - 4 * take), 0.6]
            labels.append(word)
        parts.append(0.5)
    return *recorded(*parts), labels
