"""One system's hits, judged by a benchmark's rules, and the figures that need no threshold."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.corpora.reference import Reference
from qbe_py.errors import InputError
from qbe_py.evaluation import bootstrap
from qbe_py.evaluation.calibration import min_cnxe
from qbe_py.evaluation.costs import Costs
from qbe_py.evaluation.detection import Sweep, maximum_twv, sweep
from qbe_py.evaluation.outcomes import Outcomes
from qbe_py.evaluation.protocols import Submission, by_occurrence, by_trial
from qbe_py.evaluation.ranking import precisions
from qbe_py.evaluation.trust import calibration_error, decision_figures


@dataclass(frozen=True)
class Judged:
    reference: Reference
    trials: Outcomes
    """By query and recording."""
    occurrences: Outcomes | None
    """By occurrence. None where the rules do not ask for it and the labels do not allow it."""
    chances: Outcomes | None = None
    """The trials with probabilities for scores, if the hits have any."""
    absent: Mapping[str, bool] = field(default_factory=dict)
    """For each query whose term never occurs, whether any of its hits is marked YES."""

    @classmethod
    def of(
        cls, submission: Submission, reference: Reference, default_score: float | None = None
    ) -> "Judged":
        trials, occurrences = by_trial(submission, default_score), None
        if reference.rules.located:
            occurrences = by_occurrence(submission)
        # Labels that all start at 0, as QUESST's do, say which recordings hold a term, not where.
        elif (submission.occurrences["start"] > 0).any():
            with suppress(InputError):  # There are more occurrences than seconds.
                occurrences = by_occurrence(submission, astride=True)
        hits, chances, absent = submission.hits, None, {}
        if "probability" in hits:
            chances = by_trial(replace(submission, hits=hits.with_columns(score="probability")))
        if "decision" in hits:
            with_yes = {submission.queries[k] for k in hits.filter("decision")["query"].unique()}
            absent = {q: q in with_yes for q in set(submission.queries) - set(trials.queries)}
        return cls(reference, trials, occurrences, chances, absent)

    @property
    def costs(self) -> Costs:
        return Costs.of(self.reference.rules)

    @property
    def detections(self) -> Outcomes:
        """The outcomes that the rules count in TWV and Cnxe."""
        located = self.reference.rules.located
        return self.occurrences if located and self.occurrences else self.trials

    @cached_property
    def curve(self) -> Sweep:
        return sweep(self.detections)

    def among(self, queries: list[str]) -> "Judged | None":
        """The outcomes of some queries. None if none of them has a target."""
        if not set(queries) & set(self.detections.queries):
            return None
        trials, occurrences, chances = (
            outcomes and outcomes.of(np.isin(outcomes.queries, queries))
            for outcomes in (self.trials, self.occurrences, self.chances)
        )
        assert trials
        absent = {query: self.absent[query] for query in queries if query in self.absent}
        return Judged(self.reference, trials, occurrences, chances, absent)

    def trust(self) -> dict[str, float | None]:
        """The figures of the hits' own decisions and probabilities, if they have any."""
        figures = decision_figures(self.trials)
        if figures:
            figures["absent_yes"] = fmean(self.absent.values()) if self.absent else None
        if self.chances:
            figures["calibration_error"] = calibration_error(self.chances)
        return figures

    def figures(self) -> dict[str, float]:
        average, at_n = precisions(self.trials)
        capped = self.detections.within_trials()
        figures = {
            "map": float(average.mean()),
            "p_at_n": float(at_n.mean()),
            "eer": float(self._curve_of(self.trials).pooled.eer()),
            "mtwv": maximum_twv(self.curve, self.costs.beta)[0],
            "min_cnxe": min_cnxe(self._curve_of(capped), self.costs.effective_prior),
        }
        if self.occurrences:
            figures["occurrence_map"] = float(self._occurrence_precisions().mean())
        return figures

    def replicates(self, count: int = bootstrap.REPLICATES) -> dict[str, Floats]:
        """(count,) values of each figure but `min_cnxe`, as the queries are resampled."""
        beta, draws = self.costs.beta, bootstrap.resamples(len(self.trials.queries), count)
        replicates = bootstrap.replicates(self.trials, beta, draws)
        if self.occurrences:
            average = self._occurrence_precisions()
            draws = bootstrap.resamples(len(average), count)
            replicates["occurrence_map"] = draws @ average / len(average)
            if self.reference.rules.located:
                replicates["mtwv"] = bootstrap.replicates(self.occurrences, beta, draws)["mtwv"]
        return replicates

    def _curve_of(self, outcomes: Outcomes) -> Sweep:
        return self.curve if outcomes is self.detections else sweep(outcomes)

    def _occurrence_precisions(self) -> Floats:
        assert self.occurrences
        return precisions(self.occurrences, rank_unlisted=False)[0]
