"""Error rates under one threshold for all queries: EER and the term-weighted value (TWV)."""

from typing import NamedTuple, TypeAlias

import numpy as np

from qbe_py.arrays import Bools, Floats, Ints
from qbe_py.evaluation.outcomes import Outcomes, at_least

Counts: TypeAlias = Ints | Floats


class Rates(NamedTuple):
    """The probabilities of each error, in arrays of one shape."""

    miss: Floats
    false_alarm: Floats

    def twv(self, beta: float) -> Floats:
        return 1 - self.miss - beta * self.false_alarm

    def eer(self) -> Floats:
        """The least that the greater rate can be, over thresholds (the last axis).

        Interpolating instead would credit a system with operating points inside a tie.
        """
        return np.maximum(self.miss, self.false_alarm).min(axis=-1)


class Sweep(NamedTuple):
    """Rates as a threshold falls. Hits that reach it are accepted, and at the first none is."""

    thresholds: Floats
    pooled: Rates
    """Over all trials."""
    term_weighted: Rates
    """The mean of each query's own rates."""


def rates(found: Counts, false: Counts, targets: Counts, non_targets: Counts) -> Rates:
    """From counts. A term that is in every recording has no false alarm to make."""
    return Rates(1 - found / targets, false / np.maximum(non_targets, 1))


def decided(outcomes: Outcomes, accepted: Bools) -> Rates:
    """(queries,) rates when the hits marked in `accepted` are the YES decisions."""
    return rates(
        outcomes.count(accepted & outcomes.correct),
        outcomes.count(accepted & ~outcomes.correct),
        outcomes.targets,
        outcomes.non_targets,
    )


def useful_thresholds(outcomes: Outcomes) -> Floats:
    """Infinity, then the correct hits' scores, descending. Any other only adds false alarms."""
    return np.append(np.inf, np.unique(outcomes.score[outcomes.correct])[::-1])


def accepted_counts(outcomes: Outcomes, thresholds: Floats) -> tuple[Ints, Ints]:
    """(queries, thresholds) correct hits, and wrong ones, that reach each threshold."""
    counts = np.array([[at_least(s, thresholds) for s in both] for both in outcomes.by_query()])
    return counts[:, 0], counts[:, 1]


def sweep(outcomes: Outcomes, thresholds: Floats | None = None) -> Sweep:
    """Rates at descending `thresholds`, by default all the useful ones."""
    thresholds = useful_thresholds(outcomes) if thresholds is None else thresholds
    # Summed query by query, since a table of queries by thresholds would grow as a square.
    steps = np.zeros((2, 2, len(thresholds) + 1))
    sizes = zip(outcomes.targets, np.maximum(outcomes.non_targets, 1), strict=True)
    rising = -thresholds
    for both, size in zip(outcomes.by_query(), sizes, strict=True):
        for (count, share), scores, trials in zip(steps, both, size, strict=True):
            first, hits = np.unique(np.searchsorted(rising, -scores), return_counts=True)
            count[first] += hits
            share[first] += hits / trials
    (found, found_share), (false, false_share) = steps.cumsum(axis=-1)[..., :-1]
    queries = len(outcomes.queries)
    return Sweep(
        thresholds,
        rates(found, false, outcomes.targets.sum(), outcomes.non_targets.sum()),
        Rates(1 - found_share / queries, false_share / queries),
    )


def maximum_twv(curve: Sweep, beta: float) -> tuple[float, float]:
    """MTWV, and the highest threshold that gives it."""
    values = curve.term_weighted.twv(beta)
    best = values.argmax()
    return float(values[best]), float(curve.thresholds[best])
