"""What the rescorer is told of all of a query's hits, and what that is made from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.search.background import Background
from qbe_py.search.hits import Hits
from qbe_py.search.probe import Probe
from qbe_py.search.templates import length

Evidence = dict[str, Floats | float]
"""Each input by name: a value for each hit, or one for the query."""

_LEADERS_TEMPERATURE = 0.04
_LEADERS = 10


class Pass(NamedTuple):
    """One query, and what one pass over the archive found for it."""

    probe: Probe
    hits: Hits


def first_similarities(first: Hits, second: Hits, otherwise: float) -> Floats:
    """For each of a query's second hits, the similarity of the first hit that holds its middle."""
    if not len(first):
        return np.full(len(second), otherwise)
    half = second.lengths // 2
    rows = np.searchsorted(first.start_keys(), second.start_keys() + half, "right") - 1
    holds = (first.recording[rows] == second.recording) & (first.end[rows] > second.start + half)
    return np.where(holds & (rows >= 0), 1 - first.cost[rows], otherwise)


def leaders_weights(similarities: Floats) -> Floats:
    """Weights that sum to 1 and fall off quickly below the best similarity."""
    weights = np.exp((similarities - similarities.max()) / _LEADERS_TEMPERATURE)
    return weights / weights.sum()


def broad_evidence(
    first: Pass, second: Pass, shortlist: Ints, backgrounds: Sequence[Background]
) -> Evidence:
    """The inputs for each of the second pass's hits. `shortlist` are the rows of the best."""
    background_1, background_2 = backgrounds
    similarity_1 = first_similarities(first.hits, second.hits, background_1.median)
    similarity_2 = 1 - second.hits.cost
    best_1, best_2 = similarity_1[shortlist], similarity_2[shortlist]
    frames = length(second.probe.template)
    stretch = np.log(second.hits.lengths / frames)
    stretch -= leaders_weights((best_1 + best_2) / 2) @ stretch[shortlist]
    leaders_1, leaders_2 = np.argsort(-best_1)[:_LEADERS], np.argsort(-best_2)[:_LEADERS]
    return {
        "first similarity": similarity_1,
        "second similarity": similarity_2,
        "first z": background_1.z(similarity_1),
        "second z": background_2.z(similarity_2),
        "stretch": stretch,
        "absolute stretch": np.abs(stretch),
        "best first similarity": best_1.max(),
        "best second similarity": best_2.max(),
        "agreement of passes": np.isin(leaders_2, leaders_1).mean(),
        "log frames": np.log(frames),
        "typed": float(first.probe.is_typed),
        "right marks": np.log1p(first.probe.right_marks),
        "wrong marks": np.log1p(len(first.probe.wrong)),
    }
