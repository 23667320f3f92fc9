"""A cleanly cut word as people really record it. The surroundings are synthetic."""

import subprocess
from collections.abc import Callable

import numpy as np
from scipy.signal import butter, lfilter

RATE = 16000
NOISE_DB = -30
Take = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def quiet(seconds: float) -> np.ndarray:
    return np.zeros(round(seconds * RATE))


def in_a_room(speech: np.ndarray, word: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With hiss or rumble throughout, NOISE_DB under the word."""
    noise = lfilter([1], [1, -rng.choice([0, 0.9])], rng.normal(size=len(speech)))
    return speech + noise * word.std() / noise.std() * 10 ** (NOISE_DB / 20)


def at_pace(word: np.ndarray, pace: float) -> np.ndarray:
    """Faster or slower at the same pitch, by SoX, whose method is not the one that qbe uses."""
    raw = ["-t", "f32", "-r", str(RATE), "-c", "1", "-"]
    command = ["sox", "-V0", "-R", *raw, *raw, "tempo", "-s", str(pace)]
    done = subprocess.run(command, input=word.astype("f4").tobytes(), capture_output=True)
    return np.frombuffer(done.stdout, "f4")


def room(word: np.ndarray, rng: np.random.Generator, margin: float = 1.0) -> np.ndarray:
    return in_a_room(np.r_[quiet(margin), word, quiet(margin)], word, rng)


def clicks(word: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A mouse button pressed and let go before the word, and once after it."""
    take = room(word, rng)
    first = rng.uniform(0.2, 0.65)
    for seconds in (first, first + 0.15, 1 + len(word) / RATE + rng.uniform(0.2, 0.8)):
        at = round(seconds * RATE)
        take[at : at + 480] += rng.normal(size=480) * np.exp(-np.arange(480) / 120) * 0.5
    return take


def breath(word: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """0.4 s of soft noise, 12 dB under the word, that ends 0.1 to 0.3 s before it."""
    take, length = room(word, rng), round(0.4 * RATE)
    air = lfilter(*butter(2, [400, 3500], "band", fs=RATE), rng.normal(size=length))
    air *= np.hanning(length) ** 0.5
    at = round(rng.uniform(0.3, 0.5) * RATE)
    take[at : at + length] += air * word.std() / air.std() * 10 ** (-12 / 20)
    return take


def repeated(word: np.ndarray, rng: np.random.Generator, times: int) -> np.ndarray:
    """Each time at another pace and level."""
    parts = [word]
    for _ in range(times - 1):
        again = at_pace(word, rng.uniform(0.85, 1.15)) * rng.uniform(0.6, 1.2)
        parts += [quiet(rng.uniform(0.35, 1)), again]
    return in_a_room(np.concatenate([quiet(1), *parts, quiet(1)]), word, rng)


def paused(word: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Half a second of pause at the quietest place near the middle, as in a phrase."""
    energy = np.convolve(word**2, np.ones(320), "same")
    first = len(word) * 35 // 100
    at = first + energy[first : len(word) - first].argmin()
    return in_a_room(np.r_[quiet(1), word[:at], quiet(0.5), word[at:], quiet(1)], word, rng)


TAKES: dict[str, Take] = {
    "room noise": room,
    "gated silence": lambda word, rng: np.r_[quiet(0.3), room(word, rng), quiet(0.3)],
    "short margins": lambda word, rng: room(word, rng, 0.15),
    "clicks": clicks,
    "breath": breath,
    "said twice": lambda word, rng: repeated(word, rng, 2),
    "said three times": lambda word, rng: repeated(word, rng, 3),
    "a pause inside": paused,
    "twice as slow": lambda word, rng: room(at_pace(word, 1 / 2), rng),
    "three times as slow": lambda word, rng: room(at_pace(word, 1 / 3), rng),
}
