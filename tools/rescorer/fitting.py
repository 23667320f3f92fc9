"""From trials to a rescorer, by scikit-learn's logistic regression."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression

from qbe_py.arrays import Bools, Floats
from qbe_py.search.copies import Distinct
from qbe_py.search.evidence import Evidence
from qbe_py.search.frequency import Frequencies
from qbe_py.search.hits import least
from qbe_py.search.probability import Refit
from qbe_py.search.rescorer import BROAD, Case, Input, Regression, Rescorer
from tools.rescorer.trials import Trial

_VERSION_WEIGHTS = {"whole": 1, "absent": 0.5, "small": 0.5, "dense": 0.5, "marked": 0.5}
_USUAL_OCCURRENCES = 5
_INVERSE_PENALTY = 0.03
_SHOWN = 20
_DIGITS = 4


def fit(trials: Sequence[Trial], even_score: float) -> Rescorer:
    right = [trial.right for trial in trials]
    by_term = [_weight(trial) for trial in trials]
    broad = _regression([trial.broad for trial in trials], right, by_term)
    merits = [broad.log_odds(trial.broad) for trial in trials]
    closely = [
        {BROAD: own[: trial.shortlist], **trial.close}
        for trial, own in zip(trials, merits, strict=True)
    ]
    close = _regression(closely, [trial.right[: trial.shortlist] for trial in trials], by_term)
    return _calibrated(Rescorer(even_score, broad, close), trials)


def _calibrated(rescorer: Rescorer, trials: Sequence[Trial]) -> Rescorer:
    """Refitted as by a user who marks each term's best hits, in archives that are whole."""
    judged = []
    for trial in trials:
        if trial.version == "whole":
            none = np.empty(0, int)
            shortlist = Distinct(np.arange(trial.shortlist), none, none, none)
            merits = rescorer.merits(Case(shortlist, trial.broad, trial.close))
            [lift] = Frequencies.of(np.zeros(len(merits), int), merits, trial.seconds).lift
            best = least(-merits, _SHOWN)
            judged += zip(rescorer.log_odds(merits[best], lift), trial.right[best], strict=True)
    slope, shift = Refit.of(judged)
    return replace(rescorer, slope=round(slope, _DIGITS), shift=round(shift, _DIGITS))


def _weight(trial: Trial) -> float:
    """A frequent term weighs no more than a usual one: `Frequencies` makes up for that later."""
    occurrences = max(_USUAL_OCCURRENCES, int(trial.right.sum()))
    return _VERSION_WEIGHTS[trial.version] * _USUAL_OCCURRENCES / occurrences


def _regression(
    evidence: Sequence[Evidence], right: Sequence[Bools], weights: Sequence[float]
) -> Regression:
    """Fit to each trial's evidence and labels. All of a trial's hits have its weight."""
    counts = [len(own) for own in right]
    of_query = [name for name, value in evidence[0].items() if np.ndim(value) == 0]

    def column(name: str) -> Floats:
        values = [own[name] for own in evidence]
        return np.repeat(values, counts) if name in of_query else np.concatenate(values)

    inputs = np.column_stack([column(name) for name in evidence[0]])
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0)
    model = LogisticRegression(C=_INVERSE_PENALTY, solver="newton-cholesky")
    model.fit((inputs - mean) / deviation, np.concatenate(right), np.repeat(weights, counts))
    slopes = (model.coef_[0] / deviation).round(_DIGITS)
    fitted = {}
    for name, slope, values in zip(evidence[0], slopes.tolist(), inputs.T, strict=True):
        limits = np.quantile(values, [0.005, 0.995]).round(_DIGITS) if name in of_query else []
        fitted[name] = Input(slope, *map(float, limits))
    return Regression(round(float(model.intercept_[0] - slopes @ mean), _DIGITS), fitted)
