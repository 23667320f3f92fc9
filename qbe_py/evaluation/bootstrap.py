"""How much a figure owes to the choice of queries."""

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.evaluation.detection import accepted_counts, rates, useful_thresholds
from qbe_py.evaluation.outcomes import Outcomes
from qbe_py.evaluation.ranking import precisions

REPLICATES = 1000
THRESHOLDS = 500
"""A replicate picks its threshold among this many, evenly spaced in rank, which bounds the work."""


def resamples(queries: int, count: int = REPLICATES) -> Floats:
    """(count, queries) how often each query is drawn. Seeded, so that systems are paired."""
    draws = np.random.default_rng(0).multinomial(queries, [1 / queries] * queries, count)
    return draws.astype(np.float64)


def replicates(outcomes: Outcomes, beta: float, draws: Floats) -> dict[str, Floats]:
    """(replicates,) values of each metric, given `draws` from `resamples`."""
    thresholds = useful_thresholds(outcomes)
    kept = np.linspace(0, len(thresholds) - 1, min(len(thresholds), THRESHOLDS)).round()
    found, false = accepted_counts(outcomes, thresholds[kept.astype(int)])
    counts = (found, false, outcomes.targets[:, None], outcomes.non_targets[:, None])
    shares = draws / len(outcomes.queries)
    average, at_n = precisions(outcomes)
    return {
        "map": shares @ average,
        "p_at_n": shares @ at_n,
        "eer": rates(*(draws @ count for count in counts)).eer(),
        "mtwv": (shares @ rates(*counts).twv(beta)).max(axis=1),
    }


def interval(values: Floats) -> tuple[float, float]:
    """The central 95% of the replicates."""
    low, high = np.quantile(values, [0.025, 0.975])
    return float(low), float(high)
