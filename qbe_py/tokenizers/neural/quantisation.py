"""Arithmetic that lets a layer's products be of 8-bit integers, with little loss."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from qbe_py.arrays import Floats
from qbe_py.tokenizers.neural.spectrogram import SAMPLE_RATE

_FORMANTS = (
    (250, 850, 60, 1),
    (800, 2400, 90, 0.4),
    (2300, 3300, 150, 0.15),
    (3500, 7000, 500, 0.05),
)
"""The lowest and highest centre, the half width, all in hertz, and the gain."""


class Affine(NamedTuple):
    """x @ weight + bias, with `weight` shaped (inputs, outputs)."""

    weight: Floats
    bias: Floats


class Balance(NamedTuple):
    """A change of a layer's input, to (x - centre) / spread, that its weights then undo.

    A few channels are far larger than the rest, and would take up all 256 levels. This moves half
    of that imbalance into the weights, as SmoothQuant does (Xiao et al., 2023).
    """

    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, layer: Affine, inputs: Floats | None) -> "Balance":
        """For a layer that got these (frames, channels) inputs. With none, nothing changes."""
        if inputs is None:
            return cls(np.zeros_like(layer.weight[:, 0]), np.ones_like(layer.weight[:, 0]))
        centre = inputs.mean(axis=0)
        reach = np.abs(inputs - centre).max(axis=0).clip(min=1e-3)
        return cls(centre, np.sqrt(reach / np.linalg.norm(layer.weight, axis=1).clip(min=1e-6)))

    def made_by(self, source: Affine) -> Affine:
        """The step before the layer, changed to give balanced outputs at no extra cost."""
        return Affine(source.weight / self.spread, (source.bias - self.centre) / self.spread)

    def undone_by(self, layer: Affine) -> Affine:
        return Affine(layer.weight * self.spread[:, None], layer.bias + self.centre @ layer.weight)


def quantised(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """(inputs, outputs) integers, and the scale of each output.

    Without VNNI, x86 multiplies two neighbouring weights by activations of up to 255 and adds them
    in 16 bits, which saturate if the pair sums to over 128. These scales keep every pair within
    that, so all processors compute the same products, and less is lost than with 7-bit weights.
    """
    pairs = np.add.reduceat(weight, np.arange(0, len(weight), 2))
    largest = np.maximum(np.abs(weight).max(axis=0), np.abs(pairs).max(axis=0))
    scales = largest.clip(min=1e-12) / 127
    return np.rint(weight / scales).astype(np.int8), scales


def calibration_clips() -> list[Floats]:
    """Made-up babble, as long as a word, a phrase and a sentence.

    Which channels are large depends little on what is heard, so this serves as well as speech.
    """
    rng, clips = np.random.default_rng(0), []
    for count in (4, 16, 30):
        babble = np.concatenate([_speech_sound(rng) for _ in range(count)])
        noisy = babble + rng.normal(0, 1e-3, len(babble))
        clips.append(np.pad(noisy, SAMPLE_RATE // 5).astype(np.float32))
    return clips


def _speech_sound(rng: np.random.Generator) -> Floats:
    """A buzz or a hiss, through random formants."""
    length = int(rng.uniform(0.05, 0.25) * SAMPLE_RATE)
    periods = np.floor(np.arange(length) * rng.uniform(90, 260) / SAMPLE_RATE)
    source = np.diff(periods, prepend=0) if rng.random() < 0.7 else rng.normal(size=length)
    hertz = np.fft.rfftfreq(length, 1 / SAMPLE_RATE)
    response = sum(
        gain / (1 + ((hertz - rng.uniform(low, high)) / width) ** 2)
        for low, high, width, gain in _FORMANTS
    )
    sound = np.fft.irfft(np.fft.rfft(source) * response, length)
    return sound / sound.std() * 10 ** rng.uniform(-1.5, 0) * np.hanning(length) ** 0.3
