"""What the rescorer is told of all of a query's hits, which takes no reading of frames.

Similarities are also set against the query's background, its hits in speech in general. That is
much the same in an archive of five minutes and in one of five hundred hours.
"""

from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.search.hits import Hits
from qbe_py.search.probe import Probe
from qbe_py.search.templates import length

Evidence = dict[str, Floats | float]
"""Each input by name: a value for each hit, or one for the query."""

_USUAL_BACKGROUND = np.linspace(0, 0.25, 20)
"""Similarities that join every background, and stand in for that of a few seconds' archive."""
_NORMAL_DECILE = 1.28
"""Standard deviations from the middle of a normal distribution to its top tenth."""
_LEADERS_TEMPERATURE = 0.04
_LEADERS = 10


class Pass(NamedTuple):
    """One query, and what one pass over the archive found for it."""

    probe: Probe
    hits: Hits


class Background(NamedTuple):
    """The similarities of a query to speech in general."""

    median: float
    spread: float
    """A deviation from quantiles, which a frequent word's own hits do not widen."""

    @classmethod
    def of(cls, found: Pass) -> "Background":
        similarities = np.r_[1 - found.probe.background(found.hits), _USUAL_BACKGROUND]
        middle, top_tenth = len(similarities) // 2, len(similarities) * 9 // 10
        similarities.partition([middle, top_tenth])
        median = similarities[middle]
        spread = max(1e-3, (similarities[top_tenth] - median) / _NORMAL_DECILE)
        return cls(median, spread)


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


def broad_evidence(first: Pass, second: Pass, shortlist: Ints) -> Evidence:
    """The inputs for each of the second pass's hits. `shortlist` are the rows of the best."""
    background_1, background_2 = Background.of(first), Background.of(second)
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
        "first z": (similarity_1 - background_1.median) / background_1.spread,
        "second z": (similarity_2 - background_2.median) / background_2.spread,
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
