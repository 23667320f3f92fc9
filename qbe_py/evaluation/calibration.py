"""Scores as log-likelihood ratios: how good they are (Cnxe), and how to make them so."""

from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Bools, Floats
from qbe_py.evaluation.costs import Costs
from qbe_py.evaluation.detection import Sweep, maximum_twv, sweep
from qbe_py.evaluation.outcomes import Outcomes


class Calibration(NamedTuple):
    slope: float
    offset: float
    threshold: float
    """On the scores as the system gave them."""

    def log_likelihood_ratios(self, scores: Floats) -> Floats:
        return self.slope * scores + self.offset


def cnxe(outcomes: Outcomes, prior: float) -> float:
    """Cross-entropy over the prior's entropy. A trial with no hit takes the lowest score."""
    scores, correct, weights = _weighted(outcomes, prior)
    against = scores + _logit(prior)
    against[correct] *= -1
    return float(weights @ np.logaddexp(0, against, out=against)) / _entropy(prior, 1 - prior)


def min_cnxe(curve: Sweep, prior: float) -> float:
    """Cnxe after the best monotonic calibration, found by pooling adjacent violators.

    Tied scores start in one pool. So do the non-targets just above a target, which always join it.
    """
    # Trials with no hit form a last pool, which can only be told apart when it holds no target.
    target_mass = -np.diff(curve.pooled.miss, append=0) * prior
    other_mass = np.diff(curve.pooled.false_alarm, append=1) * (1 - prior)
    pools: list[tuple[float, float]] = []
    # A loop over thresholds ends long before scipy.optimize would have been imported.
    for target, other in zip(target_mass.tolist(), other_mass.tolist(), strict=True):
        while pools and pools[-1][0] * other <= target * pools[-1][1]:
            above = pools.pop()
            target, other = target + above[0], other + above[1]
        pools.append((target, other))
    return sum(_entropy(*pool) for pool in pools) / _entropy(prior, 1 - prior)


def calibrate(dev: Outcomes, costs: Costs) -> Calibration:
    """An affine map to log-likelihood ratios, and the threshold of the greatest TWV."""
    _, threshold = maximum_twv(sweep(dev), costs.beta)
    below = dev.score[dev.score < threshold]
    if np.isfinite(threshold) and len(below):
        # Every threshold in the gap is as good on dev. Its middle is the safest on other data.
        threshold = (threshold + float(below.max())) / 2
    return Calibration(*_logistic_regression(dev, costs.effective_prior), threshold)


def _logistic_regression(dev: Outcomes, prior: float) -> tuple[float, float]:
    """The slope and offset of the least Cnxe."""
    from sklearn.linear_model import LogisticRegression

    scores, correct, weights = _weighted(dev, prior)
    centre, spread = scores.mean(), scores.std() or 1.0
    # A slight penalty keeps the slope finite where dev's targets and non-targets do not overlap.
    model = LogisticRegression(C=1e3 * dev.targets.sum(), tol=1e-10, max_iter=1000)
    model.fit(((scores - centre) / spread)[:, None], correct, weights)
    slope, offset = model.coef_.item(), model.intercept_.item() - _logit(prior)
    if slope <= 0:
        # No better than chance on dev: say so with ratios near 1, and keep the ranking.
        slope, offset = 1e-6, 0.0
    return float(slope / spread), float(offset - slope * centre / spread)


def _weighted(outcomes: Outcomes, prior: float) -> tuple[Floats, Bools, Floats]:
    """Scores, truth and weights that sum to the prior over targets, and to the rest over others."""
    outcomes = outcomes.within_trials()
    lowest = outcomes.score.min() if len(outcomes.score) else 0.0
    correct = np.append(outcomes.correct, [True, False])
    weights = np.where(
        correct, prior / outcomes.targets.sum(), (1 - prior) / max(outcomes.non_targets.sum(), 1)
    )
    weights[-2:] *= outcomes.unlisted()
    return np.append(outcomes.score, [lowest, lowest]), correct, weights


def _entropy(*masses: float) -> float:
    """Of a pool with these masses of each class, times its whole mass."""
    return float(sum(mass * np.log(sum(masses) / mass) for mass in masses if mass > 0))


def _logit(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))
