"""Normalised MFCCs."""

from collections.abc import Sequence
from typing import Annotated, ClassVar

import msgspec

from qbe_py.arrays import Floats
from qbe_py.features.cepstra import cepstra, with_deltas
from qbe_py.features.normalisation import Normalisation, moments, normalised
from qbe_py.features.spectrum import FRAME_RATE, speech_spectra
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.base import Distance, Encoder, Model, Positive, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt


class Mfcc(Tokenizer, frozen=True, kw_only=True):
    learns: ClassVar[bool] = True

    distance: Distance = "cosine"
    train_minutes: Positive = 30.0
    sample_rate: Annotated[int, msgspec.Meta(ge=4000, le=48000, multiple_of=FRAME_RATE)] = 8000
    """All audio is resampled to this. At 8 kHz, telephone and wideband speech look alike."""
    frame_ms: Annotated[float, msgspec.Meta(ge=10, le=100)] = 25.0
    deltas: Annotated[int, msgspec.Meta(ge=0, le=3)] = 2
    normalise: Normalisation = "archive"

    def spectra(self, excerpt: Excerpt) -> Floats:
        return speech_spectra(excerpt.samples(self.sample_rate), self.sample_rate, self.frame_ms)

    def features(self, spectra: Floats, warp: float = 1) -> Floats:
        return with_deltas(cepstra(spectra, self.sample_rate, warp), self.deltas)

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        clips = ordered_map(lambda excerpt: self.features(self.spectra(excerpt)), excerpts, threads)
        return {"moments": moments(clips)}

    def encoder(self, model: Model) -> Encoder:
        return lambda excerpt: normalised(
            self.features(self.spectra(excerpt)), self.normalise, model["moments"]
        )
