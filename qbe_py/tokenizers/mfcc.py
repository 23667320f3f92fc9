"""Normalised MFCCs."""

from collections.abc import Iterable, Sequence
from typing import Annotated, ClassVar

import msgspec

from qbe_py.arrays import Bools, Floats
from qbe_py.features.cepstra import cepstra, levels, with_deltas
from qbe_py.features.normalisation import Normalisation, loud_frames, moments, normalised
from qbe_py.features.spectrum import FRAME_RATE, speech_spectra
from qbe_py.matching.frames import Distance
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.base import Encoder, Model, Positive, Tokenizer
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
        return {"moments": speech_moments(clips)}

    def encoder(self, model: Model) -> Encoder:
        return lambda excerpt: normalised_cepstra(
            self.features(self.spectra(excerpt)), self.normalise, model["moments"]
        )


def speech_moments(clips: Iterable[Floats]) -> Floats:
    return moments(features[speech] for features, speech in map(_levelled, clips))


def normalised_cepstra(features: Floats, method: Normalisation, archive: Floats) -> Floats:
    """Normalise one clip, given the `speech_moments` of the training speech."""
    if method == "none":
        return features
    levelled, speech = _levelled(features)
    return normalised(levelled, method, archive, speech)


def _levelled(features: Floats) -> tuple[Floats, Bools]:
    """The features with the gain taken out of c0, and which of them are speech."""
    speech = loud_frames(levels(features))
    levelled = features.copy()
    levelled[:, 0] -= features[speech, 0].mean()
    return levelled, speech
