"""A GMM on the log posteriors of a phone recogniser (Wang 2013, section 4.1)."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.errors import InputError
from qbe_py.features.normalisation import Normalisation, moments, normalised
from qbe_py.matching.frames import Storage
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.base import Count, Encoder, Model, Positive, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt
from qbe_py.tokenizers.mixture import Mixture, train_mixture

LEAST_POSTERIOR = 1e-20
"""So low because the smallest posteriors carry much of what tells sounds apart."""
LEAST_VARIANCE = 1e-6


class Tandem(Tokenizer, frozen=True, kw_only=True):
    learns: ClassVar[bool] = True

    storage: Storage = "sparse"
    keep: Count = 8
    input: str
    dimensions: Count = 39
    """Principal components to keep."""
    normalise: Normalisation = "archive"
    components: Count = 256
    temperature: Positive = 2.0

    def inputs(self) -> tuple[str, ...]:
        return (self.input,)

    def log_posteriors(self, excerpt: Excerpt) -> Floats:
        posteriors = excerpt.stream(self.input)
        if posteriors.min() < 0:
            raise InputError(
                f"a tandem tokenizer stands on posteriors, but its input {self.input!r} has "
                "negative values. For features or embeddings, use `type: gmm`"
            )
        return np.log(np.maximum(posteriors, LEAST_POSTERIOR))

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        def scatter(excerpt: Excerpt) -> Floats:
            logs = self.log_posteriors(excerpt)
            extended = np.hstack([np.ones((len(logs), 1)), logs])
            return extended.T @ extended

        # The input is read twice, so that only its projection is ever held whole.
        sums = np.asarray(sum(ordered_map(scatter, excerpts, threads)))
        products = sums / sums[0, 0]
        covariance = products[1:, 1:] - np.outer(products[0, 1:], products[0, 1:])
        variances, vectors = np.linalg.eigh(covariance)
        # An axis that never varies holds only rounding noise, which normalisation would blow up.
        count = np.clip(np.sum(variances > LEAST_VARIANCE), 1, self.dimensions)
        axes = vectors[:, ::-1][:, :count].astype(np.float32)
        clips = list(ordered_map(lambda each: self.log_posteriors(each) @ axes, excerpts, threads))
        archive = moments(clips)
        frames = np.concatenate([normalised(clip, self.normalise, archive) for clip in clips])
        mixture = train_mixture(frames, self.components, self.seed, threads)
        return {"axes": axes, "moments": archive, **mixture.arrays()}

    def encoder(self, model: Model) -> Encoder:
        mixture = Mixture.from_arrays(model)

        def encode(excerpt: Excerpt) -> Floats:
            projected = self.log_posteriors(excerpt) @ model["axes"]
            frames = normalised(projected, self.normalise, model["moments"])
            return mixture.posteriors(frames, self.temperature)

        return encode
