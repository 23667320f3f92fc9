"""The paired differences of two systems on the same queries."""

from typing import NamedTuple

from qbe_py.arrays import Floats
from qbe_py.evaluation.bootstrap import interval
from qbe_py.evaluation.metrics import Judged

REPLICATES = 10_000
"""Enough that a p-value near 0.05 is within about 0.005 of its limit."""


class Estimate(NamedTuple):
    """A value, with its 95% interval."""

    value: float
    low: float
    high: float


class Difference(Estimate):
    """The first system's figure less the second's. It unpacks as its `Estimate`."""

    a: float
    b: float
    """The two systems' own figures."""
    p: float
    """Two-sided, for the hypothesis that the systems are equally good."""


def differences(first: Judged, second: Judged) -> dict[str, Difference]:
    """By a bootstrap that draws the same queries for both systems."""
    figures_a, figures_b = first.figures(), second.figures()
    replicates_a, replicates_b = first.replicates(REPLICATES), second.replicates(REPLICATES)
    found = {}
    for name in replicates_a:
        gains = replicates_a[name] - replicates_b[name]
        found[name] = difference = Difference(figures_a[name] - figures_b[name], *interval(gains))
        difference.a, difference.b = figures_a[name], figures_b[name]
        difference.p = p_value(gains, len(first.trials.queries))
    return found


def p_value(gains: Floats, queries: int) -> float:
    """Twice the share of the replicates on the rarer side of 0, where ties count for both sides.

    A bootstrap of a few queries is too sure of itself, so the value is never under the chance
    that they all fall the same way.
    """
    rarer = min((gains <= 1e-12).sum(), (gains >= -1e-12).sum())
    return float(min(1, 2 * max((rarer + 1) / (len(gains) + 1), 0.5**queries)))
