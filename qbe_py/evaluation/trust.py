"""How far a system's own YES marks and probabilities can be trusted, by query and recording."""

import numpy as np

from qbe_py.evaluation.outcomes import Outcomes

_BINS = 10


def decision_figures(trials: Outcomes) -> dict[str, float | None]:
    """The precision, recall and F1 of YES, over all trials together. Empty without decisions."""
    if trials.decision is None:
        return {}
    said, targets = int(trials.decision.sum()), int(trials.targets.sum())
    right = int((trials.decision & trials.correct).sum())
    return {
        "yes_precision": right / said if said else None,
        "yes_recall": right / targets,
        "yes_f1": 2 * right / (said + targets),
    }


def calibration_error(trials: Outcomes) -> float | None:
    """The mean gap between the probability of a trial and the share of such trials that are right.

    The trials' scores are probabilities, and are grouped in tenths. The lowest tenth is left out,
    since it holds nearly all trials and any system is right about those.
    """
    bins = np.minimum(trials.score * _BINS, _BINS - 1).astype(int)
    gaps = np.bincount(bins, trials.score - trials.correct)[1:]
    return float(np.abs(gaps).sum() / (bins > 0).sum()) if len(gaps) else None
