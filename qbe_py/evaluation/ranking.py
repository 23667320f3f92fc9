"""The quality of each query's ranked list."""

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.evaluation.outcomes import Outcomes, at_least


def precisions(outcomes: Outcomes, rank_unlisted: bool = True) -> tuple[Floats, Floats]:
    """(queries,) non-interpolated average precision, and precision at N, the number of targets.

    A target ranks below every non-target of the same score, so a tie never favours the system.
    A target with no hit ranks last of all the trials, or without `rank_unlisted` is never found.
    """
    average, at_n = np.empty((2, len(outcomes.queries)))
    for query, (right, wrong) in enumerate(outcomes.by_query()):
        found = np.arange(1, outcomes.targets[query] + 1)
        wrong_above = np.full(len(found), outcomes.non_targets[query] if rank_unlisted else np.inf)
        wrong_above[: len(right)] = at_least(wrong, right[::-1])
        ranks = found + wrong_above
        average[query], at_n[query] = np.mean(found / ranks), np.mean(ranks <= len(found))
    return average, at_n
