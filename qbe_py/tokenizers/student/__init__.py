"""Embeddings from a network that ships with qbe, distilled from Whisper by tools/distil.py."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from qbe_py.arrays import Floats
from qbe_py.features.spectrum import FRAME_RATE
from qbe_py.matching.frames import Distance
from qbe_py.tokenizers.base import Encoder, Model, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt, to_length
from qbe_py.tokenizers.student import network

WEIGHTS = Path(__file__).with_name("weights.npz")


class Student(Tokenizer, frozen=True, kw_only=True):
    learns: ClassVar[bool] = True
    listens: ClassVar[bool] = False

    distance: Distance = "cosine"
    inline: bool = True
    level_seconds: Annotated[float, msgspec.Meta(ge=0, le=30)] = 0.0
    """Quiet stretches that last this long are raised to the level of the rest. 0 raises none."""

    def frame_rate(self) -> float:
        return FRAME_RATE / network.STACK

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        """The weights become the model, so that an index keeps those that it was built with."""
        with np.load(WEIGHTS) as weights:
            return dict(weights)

    def encoder(self, model: Model) -> Encoder:
        weights = {name: array.astype(np.float32) for name, array in model.items()}
        width = round(self.level_seconds * FRAME_RATE)

        def encode(excerpt: Excerpt) -> Floats:
            energies = network.spectra(excerpt.samples(network.SAMPLE_RATE)) @ network.bank()
            whole = to_length(energies, len(energies) + -len(energies) % network.STACK)
            level = network.running_loudness(whole, width) if width else network.loudness(energies)
            return network.forward(network.inputs(whole / level), weights)

        return encode
