"""Gaussian posteriorgrams (Wang 2013, section 4.1)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from qbe_py.matching.frames import Storage
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.base import Count, Encoder, Model, Positive, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt
from qbe_py.tokenizers.mixture import Mixture, train_mixture


class Gmm(Tokenizer, frozen=True, kw_only=True):
    learns: ClassVar[bool] = True

    storage: Storage = "sparse"
    keep: Count = 16
    input: str = "mfcc"
    components: Count = 1024
    temperature: Positive = 2.0

    def inputs(self) -> tuple[str, ...]:
        return (self.input,)

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        clips = ordered_map(lambda excerpt: excerpt.stream(self.input), excerpts, threads)
        frames = np.concatenate(list(clips))
        return train_mixture(frames, self.components, self.seed, threads).arrays()

    def encoder(self, model: Model) -> Encoder:
        mixture = Mixture.from_arrays(model)
        return lambda excerpt: mixture.posteriors(excerpt.stream(self.input), self.temperature)
