"""Scores that compare across queries."""

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.search.hits import Hits
from qbe_py.search.system import System


def range_normalised(scores: Floats) -> Floats:
    """Wang's Eq. 6. Scores that are all equal become 0."""
    return (scores - scores.min()) / (np.ptp(scores) or 1)


def z_normalised(scores: Floats) -> Floats:
    return (scores - scores.mean()) / (scores.std() or 1)


def final_scores(hits: Hits, system: System) -> Floats:
    """Each hit's score, higher being better, normalised over its own query's hits."""
    scores = -hits.cost.astype(np.float64)
    if system.normalise == "none" or not len(hits):
        return scores
    if system.normalise == "similarity":
        return 1 + scores
    normalise = {"range": range_normalised, "z": z_normalised}[system.normalise]
    by_query = [scores[rows] for rows in hits.rows_by_query(hits.query[-1] + 1)]
    return np.concatenate([normalise(own) for own in by_query if len(own)])
