"""Training an SVM with scikit-learn's LIBSVM, on a kernel that BLAS computes faster than it."""

import numpy as np
import sklearn
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.svm import SVC

from qbe_py.arrays import Bools, Floats
from qbe_py.tokenizers.phonetic.machine import TILE, Machine, rbf_factors

CACHE_MB = 600
FOLDS = 5
"""As in LIBSVM's own probability estimates."""


def solve(frames: Floats, positive: Bools, cost: float, gamma: float, seed: int) -> Machine:
    """Fit an RBF machine to (frames, dimensions). It takes about 16 bytes a pair of frames."""
    kernel = np.empty((len(frames), len(frames)))
    left, right = rbf_factors(frames, gamma)
    for row in range(0, len(frames), TILE):
        kernel[row : row + TILE] = np.exp(left[row : row + TILE] @ right.T)
    model = SVC(C=cost, kernel="precomputed", cache_size=CACHE_MB)
    folds = min(FOLDS, int(positive.sum()), int((~positive).sum()))
    with sklearn.config_context(assume_finite=True):
        model.fit(kernel, positive)
        if folds > 1:
            split = StratifiedKFold(folds, shuffle=True, random_state=seed)
            margins = cross_val_predict(
                model, kernel, positive, cv=split, method="decision_function"
            )
        else:  # A side's only frame cannot be held out.
            margins = model.decision_function(kernel)
    return machine_of(model, frames, gamma, *platt_sigmoid(margins, positive))


def platt_sigmoid(margins: Floats, positive: Bools) -> tuple[float, float]:
    """The slope and offset that turn margins into log odds.

    Platt's targets stop short of 0 and 1, so the slope is finite where the sides do not overlap.
    """
    positives, negatives = positive.sum(), (~positive).sum()
    targets = np.where(positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    # Each frame counts as a positive and as a negative, in the shares of its target.
    sides, weights = np.repeat([True, False], len(margins)), np.append(targets, 1 - targets)
    line = LogisticRegression(C=1e9, tol=1e-8).fit(np.tile(margins, 2)[:, None], sides, weights)
    return line.coef_.item(), line.intercept_.item()


def machine_of(
    model: SVC, frames: Floats, gamma: float, slope: float = 1, offset: float = 0
) -> Machine:
    """The arrays of a model trained on `frames`, with log odds of slope * margin + offset."""
    return Machine(
        vectors=frames[model.support_],
        weights=slope * model.dual_coef_[0],
        bias=offset + slope * model.intercept_.item(),
        gamma=gamma,
    )
