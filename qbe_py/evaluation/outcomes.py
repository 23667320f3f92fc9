"""Hits once they are judged. Every metric is a function of these, under either protocol."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import compress, pairwise

import numpy as np

from qbe_py.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Outcomes:
    """Only trials with a hit are listed. The others are counted, and rank below them all."""

    queries: list[str]
    targets: Ints
    """(queries,) trials that hold the term, with a hit or without."""
    non_targets: Ints
    """(queries,) the other trials."""
    query: Ints
    """(hits,) indices into `queries`, ascending."""
    score: Floats
    correct: Bools
    decision: Bools | None = None

    def of(self, keep: Bools) -> "Outcomes":
        """The outcomes of the queries marked in `keep` (queries,)."""
        if keep.all():
            return self
        rows = keep[self.query]
        return Outcomes(
            list(compress(self.queries, keep)),
            self.targets[keep],
            self.non_targets[keep],
            (np.cumsum(keep, dtype=self.query.dtype) - 1)[self.query[rows]],
            self.score[rows],
            self.correct[rows],
            None if self.decision is None else self.decision[rows],
        )

    def within_trials(self) -> "Outcomes":
        """Less each query's worst wrong hits, where it has more of them than non-targets.

        A system may give more than one hit a second, and Cnxe needs at most one score a trial.
        """
        excess = self.count(~self.correct) - self.non_targets
        if (excess <= 0).all():
            return self
        keep = np.ones(len(self.score), bool)
        for number in np.flatnonzero(excess > 0):
            first, last = np.searchsorted(self.query, [number, number + 1])
            wrong = first + np.flatnonzero(~self.correct[first:last])
            keep[wrong[np.argsort(self.score[wrong])[: excess[number]]]] = False
        query, score, correct = self.query[keep], self.score[keep], self.correct[keep]
        return replace(self, query=query, score=score, correct=correct, decision=None)

    def count(self, rows: Bools) -> Ints:
        """(queries,) how many of each query's hits are marked in `rows` (hits,)."""
        return np.bincount(self.query[rows], minlength=len(self.queries))

    def unlisted(self) -> tuple[int, int]:
        """How many targets, and how many non-targets, have no hit."""
        found = int(self.correct.sum())
        wrong = len(self.score) - found
        return int(self.targets.sum()) - found, int(self.non_targets.sum()) - wrong

    def by_query(self) -> Iterator[tuple[Floats, Floats]]:
        """For each query, the ascending scores of its correct hits and of its wrong ones."""
        for first, last in pairwise(np.searchsorted(self.query, range(len(self.queries) + 1))):
            score, correct = self.score[first:last], self.correct[first:last]
            yield np.sort(score[correct]), np.sort(score[~correct])


def at_least(scores: Floats, thresholds: Floats) -> Ints:
    """How many of the ascending `scores` reach each threshold."""
    return len(scores) - np.searchsorted(scores, thresholds)
