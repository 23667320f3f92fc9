"""How often each term seems to be said, and what that does to the odds of its hits.

A merit is a hit's log-odds were its term of usual frequency. By Bayes's rule, a term that is said
ten times as often has ten times the odds. Frequencies are by the hour, so they do not grow with
the archive.
"""

from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.search.probability import logistic

_LEAST_COUNTED = 0.05
"""Less likely hits are not counted, as the coarse pass may have left them out."""
_RARE_PER_HOUR, _USUAL_PER_HOUR = 3, 5
"""The first is added to every frequency, so that rare terms are all alike."""
_SHORTEST_HOURS = 0.25
_FREQUENT = np.log(2)
"""Only the excess over this counts, since a few hits say little of a frequency."""
_MOST_LIFT = 5
_ROUNDS = 6


class Frequencies(NamedTuple):
    """(queries,) values."""

    excess: Floats
    """The log of how much more often than usual the term seems to be said, by its hits' merits."""
    lift: Floats
    """What to add to its hits' merits for their log-odds."""

    @classmethod
    def of(cls, query: Ints, merits: Floats, seconds: float) -> "Frequencies":
        """From the number of each hit's query and its merit, in so much speech."""
        queries, hours = int(query.max(initial=0)) + 1, max(seconds / 3600, _SHORTEST_HOURS)
        may_count = merits > np.log(_LEAST_COUNTED) - _MOST_LIFT
        query, merits = query[may_count], merits[may_count]

        def excess(lift: Floats) -> Floats:
            chances = logistic(merits + lift[query])
            per_hour = np.bincount(query, chances * (chances >= _LEAST_COUNTED), queries) / hours
            return np.log((_RARE_PER_HOUR + per_hour) / (_RARE_PER_HOUR + _USUAL_PER_HOUR))

        first = latest = excess(np.zeros(queries))
        # Higher odds count more of a frequent term's hits, which raises its odds again.
        for _ in range(_ROUNDS):
            latest = excess(np.clip(latest - _FREQUENT, 0, _MOST_LIFT))
        return cls(first, np.clip(latest - _FREQUENT, 0, _MOST_LIFT))
