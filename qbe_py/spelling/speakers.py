"""Synthetic speakers, whose words are encoded and then rid of what is only the synthesiser's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.matching.vectors import unit
from qbe_py.parallel import ordered_map
from qbe_py.spelling import letters
from qbe_py.spelling.embedding import Embedding, Heard, Streams
from qbe_py.spelling.pronunciation import Pronunciation
from qbe_py.synthesis.voice import RATE, Voice


class Speaker(NamedTuple):
    """A variant of eSpeak NG's voices, in a room. Noise and echo make it less unlike a person."""

    variant: str
    words_a_minute: int
    pitch: int = 50
    noise: float = 0.0
    echo: float = 0.0
    """These two are amplitudes, as shares of the speech's."""


SPEAKERS = (
    Speaker("+klatt", 210, noise=0.05),
    Speaker("", 190, echo=0.5),
    Speaker("+klatt4", 190, pitch=80, noise=0.05),
    Speaker("+f5", 200),
)
_NONSENSE = (
    "takamani", "bolisuŋa", "ɛndewari", "muʃika", "pasɔle", "jagunta", "firamos", "okedʒan",
    "nahiwəl", "zembatu", "itʃorap", "vuɲalek",
)  # fmt: skip
"""Words with the world's commonest sounds. Their mean frame is the speaker's and not a word's."""
_ECHO_SECONDS = 0.03
_SHORTEST_SECONDS = 0.06


class Calibration(NamedTuple):
    """What the speakers sound like to one index, whatever they say."""

    vector_means: Floats
    input_means: Floats
    """These two have a row a speaker."""
    input_deviation: Floats


class Said(NamedTuple):
    """A word from one speaker, less that speaker's mean."""

    streams: Streams
    vectors: Floats
    inputs: Floats
    """Standardised, and float16, since a vocabulary of them is kept."""

    def sound(self, weights: Floats | None) -> Floats:
        """The word's unit vectors in the archive's space, by the `weights` that were learned."""
        if weights is None:
            return self.vectors
        return unit(UNLEARNED_SHARE * self.vectors + self.inputs.astype(np.float32) @ weights)


UNLEARNED_SHARE = 0.3
"""About how much of a real frame the synthetic one explains. Learning adds the rest."""


def calibrate(embedding: Embedding, threads: int) -> Calibration:
    words = [Pronunciation(letters.IPA_VOICE, letters.phonemes(ipa), ipa) for ipa in _NONSENSE]
    vectors, inputs = [], []
    for speaker in SPEAKERS:
        heard = list(
            ordered_map(lambda word: embedding.hear(word, RATE), _record(words, speaker), threads)
        )
        vectors.append(np.concatenate([embedding.vectors(word.streams) for word in heard]))
        inputs.append(np.concatenate([word.inputs for word in heard]))
    return Calibration(
        np.stack([own.mean(axis=0) for own in vectors]),
        np.stack([own.mean(axis=0) for own in inputs]),
        np.sqrt(np.mean([own.var(axis=0) for own in inputs], axis=0)) + 1e-6,
    )


class Speakers:
    def __init__(self, embedding: Embedding, calibration: Calibration, threads: int) -> None:
        self.embedding, self._calibration, self.threads = embedding, calibration, threads

    def say(self, words: Sequence[Pronunciation], speaker: int) -> list[Said]:
        """Each word alone, from one of SPEAKERS."""

        def encode(samples: Floats) -> Said:
            return self._centred(self.embedding.hear(samples, RATE), speaker)

        return list(ordered_map(encode, _record(words, SPEAKERS[speaker]), self.threads))

    def _centred(self, heard: Heard, speaker: int) -> Said:
        vector_means, input_means, deviation = self._calibration
        vectors = unit(self.embedding.vectors(heard.streams) - vector_means[speaker])
        inputs = (heard.inputs - input_means[speaker]) / deviation
        return Said(heard.streams, vectors, inputs.clip(-20, 20).astype(np.float16))


def _record(words: Sequence[Pronunciation], speaker: Speaker) -> list[Floats]:
    samples: dict[Pronunciation, Floats] = {}
    for language in {word.voice for word in words}:
        own = [word for word in words if word.voice == language]
        voice = Voice(language + speaker.variant, speaker.words_a_minute, speaker.pitch)
        samples |= zip(own, voice.say([word.text for word in own]), strict=True)
    return [_in_room(samples[word], speaker) for word in words]


def _in_room(samples: Floats, speaker: Speaker) -> Floats:
    rng = np.random.default_rng(0)
    samples = np.pad(samples, (0, max(0, round(_SHORTEST_SECONDS * RATE) - len(samples))))
    if speaker.echo:
        seconds = np.arange(6 * _ECHO_SECONDS * RATE) / RATE
        tail = rng.normal(size=len(seconds)) * np.exp(-seconds / _ECHO_SECONDS)
        size = 1 << (len(samples) + len(tail)).bit_length()
        echo = np.fft.irfft(np.fft.rfft(samples, size) * np.fft.rfft(tail, size))[: len(samples)]
        samples = samples + echo * speaker.echo / np.linalg.norm(tail)
    noise = rng.normal(size=len(samples)) * samples.std() * speaker.noise
    return (samples + noise).astype(np.float32)
