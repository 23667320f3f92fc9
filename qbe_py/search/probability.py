"""From the rescorer's log-odds to probabilities, which the user's marks refit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats

_PRIOR_DEVIATIONS = np.array([0.15, 0.7])
"""How far an archive's slope and shift of the log-odds are expected to lie from 1 and 0."""
_MOST_ONE_SIDED_SHIFT = 0.7
"""Marks that are all right or all wrong may only show which of the two the user writes down."""
_LEAST_SLOPE = 0.3
_NEWTON_STEPS = 25


Judged = Sequence[tuple[float, bool]]
"""Hits that the user has marked: the rescorer's log-odds of each, and whether it was right."""


class Refit(NamedTuple):
    """How one archive's log-odds differ from those of the archives that the rescorer knows."""

    slope: float = 1.0
    shift: float = 0.0

    @classmethod
    def of(cls, judged: Judged) -> "Refit":
        """Follow the user's marks: a little if they are few, and fully if they are many."""
        if not judged:
            return cls()
        log_odds, right = np.array(judged, float).T
        slope, shift = _most_probable_line(log_odds, right).tolist()
        if right.all() or not right.any():
            return cls(shift=min(max(shift, -_MOST_ONE_SIDED_SHIFT), _MOST_ONE_SIDED_SHIFT))
        return cls(max(slope, _LEAST_SLOPE), shift)

    def probabilities(self, log_odds: Floats) -> Floats:
        return logistic(self.slope * log_odds + self.shift)


def logistic(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


def _most_probable_line(log_odds: Floats, right: Floats) -> Floats:
    """The slope and shift of a logistic regression, with a normal prior at (1, 0)."""
    design = np.column_stack([log_odds, np.ones(len(right))])
    prior, precision = np.array([1.0, 0.0]), np.diag(_PRIOR_DEVIATIONS**-2)
    line = prior
    for _ in range(_NEWTON_STEPS):
        fitted = logistic(design @ line)
        gradient = design.T @ (fitted - right) + precision @ (line - prior)
        hessian = (design.T * fitted * (1 - fitted)) @ design + precision
        # Short steps, since a full one overshoots where the marks contradict sure hits.
        step = np.linalg.solve(hessian, gradient)
        line = line - step / max(1, np.abs(step / _PRIOR_DEVIATIONS).max())
    return line
