"""MFCCs with unsupervised vocal tract length normalisation (Wang 2013, section 4.1)."""

from collections.abc import Sequence

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.features.cepstra import levels
from qbe_py.features.normalisation import loud_frames, moments
from qbe_py.features.spectrum import FRAME_RATE
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.base import Encoder, Model
from qbe_py.tokenizers.excerpt import Excerpt
from qbe_py.tokenizers.mfcc import Mfcc, normalised_cepstra, speech_moments
from qbe_py.tokenizers.mixture import Mixture, train_mixture

WARPS = np.linspace(0.8, 1.2, 11).round(2)
UNWARPED = len(WARPS) // 2
WARP_DEVIATION = 0.015
"""Of a Gaussian prior about 1. It is far tighter than voices vary, because frames are not the
independent evidence that a mixture takes them for."""
WARP_PER_SECOND = 0.2
"""A second of speech allows a warp this far from 1. One sound alone cannot tell a voice."""
STRIDE = 3
"""Only one frame of speech in so many is scored."""
COMPONENTS = 64
ROUNDS = 3


class Vtln(Mfcc, frozen=True, kw_only=True):
    def scored_frames(self, spectra: Floats) -> Floats:
        """(warps, frames, dimensions). At unit variance, no warp wins by shrinking the features."""
        versions = [self.features(spectra, warp) for warp in WARPS]
        speech = np.hstack(versions)[loud_frames(levels(versions[UNWARPED]))]
        mean, deviation = moments([speech])
        standard = (speech[::STRIDE] - mean) / deviation
        return standard.reshape(len(standard), len(WARPS), -1).swapaxes(0, 1)

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        """Alternate between a small mixture of the warped speech and the warps that it prefers."""
        clips = list(
            ordered_map(lambda each: self.scored_frames(self.spectra(each)), excerpts, threads)
        )
        choices = [UNWARPED] * len(clips)
        for _ in range(ROUNDS):
            frames = np.concatenate([clip[i] for clip, i in zip(clips, choices, strict=True)])
            mixture = train_mixture(frames, COMPONENTS, self.seed, threads)
            choices = [best_warp(mixture, clip) for clip in clips]
        warped = ordered_map(
            lambda pair: self.features(self.spectra(pair[0]), WARPS[pair[1]]),
            zip(excerpts, choices, strict=True),
            threads,
        )
        return {"moments": speech_moments(warped), **mixture.arrays()}

    def encoder(self, model: Model) -> Encoder:
        mixture = Mixture.from_arrays(model)

        def encode(excerpt: Excerpt) -> Floats:
            spectra = self.spectra(excerpt)
            warp = WARPS[best_warp(mixture, self.scored_frames(spectra))]
            features = self.features(spectra, warp)
            return normalised_cepstra(features, self.normalise, model["moments"])

        return encode


def best_warp(mixture: Mixture, frames: Floats) -> int:
    """The index of the most probable of `WARPS`, given (warps, frames, dimensions)."""
    scores = mixture.log_likelihoods(np.concatenate(frames)).reshape(len(WARPS), -1)
    posterior = scores.sum(axis=1) - ((WARPS - 1) / WARP_DEVIATION) ** 2 / 2
    seconds = frames.shape[1] * STRIDE / FRAME_RATE
    return int(np.argmax(np.where(abs(WARPS - 1) <= WARP_PER_SECOND * seconds, posterior, -np.inf)))
