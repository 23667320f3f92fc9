"""Made-up speech with known structure."""

import numpy as np

FORMANTS = np.array([[300, 2200, 2900], [700, 1200, 2500], [350, 800, 2300], [500, 1700, 2500]])


def whispered(seed, seconds, scale=1.0, rate=8000):
    """Noise shaped into a random run of vowels of 0.1 s, their formants multiplied by `scale`."""
    rng = np.random.default_rng(seed)
    hertz = np.fft.rfftfreq(rate // 10, 1 / rate)[:, None]
    pieces = []
    for formants in rng.choice(FORMANTS, round(seconds * 10)):
        envelope = (1 / (1 + ((hertz - scale * formants) / 80) ** 2)).sum(axis=1)
        pieces.append(np.fft.irfft(envelope * np.exp(2j * np.pi * rng.random(len(envelope)))))
    return np.concatenate(pieces).astype(np.float32)


def clustered(seed, count, clusters=6, dimensions=5, run=1):
    """(count, dimensions) frames about far-apart centres, in runs, and each frame's cluster."""
    centres = np.random.default_rng(0).normal(0, 8, (clusters, dimensions))
    rng = np.random.default_rng(seed)
    labels = np.repeat(rng.integers(clusters, size=count // run), run)
    return (centres[labels] + rng.normal(size=(count, dimensions))).astype(np.float32), labels


def purity(classes, labels):
    """The share of frames whose label is the commonest in their class."""
    return sum(np.bincount(labels[classes == c]).max() for c in set(classes)) / len(labels)
