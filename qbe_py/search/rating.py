"""From hits' costs to what users read: scores, probabilities and decisions."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from qbe_py.arrays import Bools, Floats, Ints
from qbe_py.errors import InputError
from qbe_py.search.frequency import Frequencies
from qbe_py.search.hits import Hits
from qbe_py.search.normalisation import final_scores
from qbe_py.search.probability import Refit
from qbe_py.search.rescorer import Rescorer, load_rescorer
from qbe_py.search.system import System

_SCORE_STEP = 0.035
"""The rise in score that multiplies the odds by e."""
_HEADROOM = 0.1
"""Scores within this of 1 are squeezed, so that none reaches it."""
_FREQUENCY_DISCOUNT = 0.5
"""Term-weighted measures prize a rare term's hit over a frequent one's, and so do scores."""


class Ratings(NamedTuple):
    """A value for each hit, or None if the system gives none."""

    scores: Floats
    decisions: Bools | None = None
    probabilities: Floats | None = None
    log_odds: Floats | None = None
    """The rescorer's own, before any marks refit them."""

    def of_rows(self, rows: Ints) -> "Ratings":
        columns: list[Any] = [None if column is None else column[rows] for column in self]
        return Ratings(*columns)


@dataclass(frozen=True)
class Rater:
    system: System
    seconds: float
    """Of the recordings that were searched."""
    yes_from: float | None
    """A probability that takes the place of the system's `threshold` and `yes_from`."""
    refit: Refit

    def rate(self, hits: Hits) -> Ratings:
        system = self.system
        if not system.rescorer:
            scores = _as_written(final_scores(hits, system))
            return Ratings(scores, None if system.threshold is None else scores >= system.threshold)
        rescorer = load_rescorer(system.rescorer)
        merits = -hits.cost.astype(np.float64)
        excess, lift = Frequencies.of(hits.query, merits, self.seconds)
        log_odds = rescorer.log_odds(merits, lift[hits.query])
        probabilities = _as_written(self.refit.probabilities(log_odds))
        similarities = _similarities(merits - _FREQUENCY_DISCOUNT * excess[hits.query], rescorer)
        scores = _as_written(final_scores(replace(hits, cost=1 - similarities), system))
        if self.yes_from is None and system.threshold is not None:
            decisions = scores >= system.threshold
        else:
            decisions = probabilities >= (
                system.yes_from if self.yes_from is None else self.yes_from
            )
        return Ratings(scores, decisions, probabilities, log_odds)


def check_threshold(probability: float | None, system: System, name: str) -> None:
    """Refuse a probability for YES that is none, or that the named system cannot compare with."""
    if probability is None:
        return
    if not (isinstance(probability, Real) and 0 <= probability <= 1):
        raise InputError(f"the threshold is {probability!r}, and not a probability from 0 to 1")
    if not system.rescorer:
        raise InputError(
            f"the threshold is a probability, and the system {name} gives none. To mark hits YES "
            "from a score up, set its `threshold` in a config"
        )


def _similarities(merits: Floats, rescorer: Rescorer) -> Floats:
    """Merits on the scale of the similarities that they replace."""
    linear = rescorer.even_score + _SCORE_STEP * merits
    over = np.maximum(0, linear - (1 - _HEADROOM))
    return linear - over + over * _HEADROOM / (over + _HEADROOM)


def _as_written(values: Floats) -> Floats:
    """At the precision of the files, so that a reader who compares them decides as we do."""
    return values.astype(np.float32).astype(np.float64)
