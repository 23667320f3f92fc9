"""A system: weighted streams, a DTW variant, and rescoring steps."""

from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from qbe_py.matching.kernel import Dtw, Segmental, Slope, Window
from qbe_py.settings import Name
from qbe_py.tokenizers.base import Count, Positive

_YES_FROM = 0.4


class Feedback(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Pseudo-relevance feedback (Wang 2013, section 3.3.1)."""

    threshold: float
    """The raw score that a hit must pass to become an example."""
    examples: Count = 3


class Expansion(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Feedback that searches again, with the query averaged with its best hits."""

    examples: Count = 10
    temperature: Positive = 0.25
    """A hit's weight falls e-fold for each this many standard deviations under the best."""
    query_weight: Positive = 0.3
    """The hits' weights sum to 1."""


class System(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    streams: Annotated[tuple[Name, ...], msgspec.Meta(min_length=1)]
    weights: tuple[Positive, ...] = ()
    """One for each stream, or none for 1 / N each."""
    combination: Literal["matrix", "score"] = "matrix"
    dtw: Literal["slope", "window", "segmental"] = "slope"
    band: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1 / 3
    skip: Annotated[int, msgspec.Meta(ge=1, le=100)] = 6
    prune: Annotated[float, msgspec.Meta(ge=0, lt=1)] = 0.05
    """In `log_inner` streams, a query's posteriors under this share of their frame's top are 0."""
    given: Literal["all", "spoken", "typed"] = "all"
    """What of a query is used: its spoken examples, its spelling, or all that it has."""
    trim: bool = False
    """Whether queries lose the silence and noise around the word."""
    crop: Annotated[float, msgspec.Meta(ge=0)] = 0.0
    """Seconds of frames dropped from each end of a query, where its neighbouring sounds leak in."""
    hits: Literal["best", "all"] = "best"
    """Each recording's best hit, or all that do not overlap. `qbe search` always takes all."""
    feedback: Feedback | None = None
    expansion: Expansion | None = None
    rescorer: str | None = None
    """The model that gives hits probabilities: `neural`, `light`, or the path of a .json file."""
    merit_shift: float = 0.0
    """Added to the rescorer's log-odds, for streams whose similarities run lower than it knows."""
    normalise: Literal["none", "similarity", "range", "z"] = "none"
    threshold: float | None = None
    """Hits from this score up are marked YES. It takes the place of `yes_from`."""
    yes_from: Annotated[float, msgspec.Meta(ge=0, le=1)] = _YES_FROM
    """With a rescorer, hits from this probability up are marked YES."""

    def __post_init__(self) -> None:
        if len(set(self.streams)) < len(self.streams):
            raise ValueError("`streams` names a tokenizer twice")
        if self.weights and len(self.weights) != len(self.streams):
            raise ValueError(
                f"there are {len(self.streams)} streams and {len(self.weights)} weights"
            )
        if self.expansion and (self.feedback or self.combination == "score"):
            raise ValueError("`expansion` goes with neither `feedback` nor `combination: score`")

    def shares(self) -> dict[str, float]:
        """The weights of Eq. 4."""
        weights = self.weights or (1 / len(self.streams),) * len(self.streams)
        return dict(zip(self.streams, weights, strict=True))

    def variant(self) -> Dtw:
        variants: dict[str, Dtw] = {
            "slope": Slope(),
            "window": Window(self.band),
            "segmental": Segmental(self.skip),
        }
        return variants[self.dtw]

    def first_pass(self) -> "System":
        """What detection depends on, so that systems which differ only after it can share it."""
        bare = replace(self.rescoring(), combination="matrix", feedback=None, expansion=None)
        bare = replace(bare, rescorer=None, merit_shift=0.0)
        if self.combination == "score":
            return replace(bare, streams=self.streams[:1], weights=())
        return bare

    def rescoring(self) -> "System":
        """What the scores depend on before they are normalised."""
        return replace(self, normalise="none", threshold=None, yes_from=_YES_FROM)
