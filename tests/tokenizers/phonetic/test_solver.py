import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.model_selection import StratifiedKFold
from sklearn.svm import SVC

from qbe_py.tokenizers.phonetic.machine import TILE, averaged, predictor
from qbe_py.tokenizers.phonetic.solver import machine_of, solve

GAMMA = 1 / 117


def problem(count, seed=0):
    rng = np.random.default_rng(seed)
    frames = rng.standard_normal((count, 117), np.float32)
    return frames, frames[:, :8].sum(axis=1) + rng.normal(size=count) > 1


@pytest.mark.parametrize(("cost", "flipped"), [(1, False), (32, True)])
def test_prediction_equals_libsvms(cost, flipped):
    frames, positive = problem(700)
    tested = np.vstack([problem(TILE + 9, seed=1)[0], frames[:5], 50 * frames[:5]])
    model = SVC(C=cost, gamma=GAMMA).fit(frames, positive ^ flipped)
    assert len(model.support_) > TILE
    ours = predictor(machine_of(model, frames, GAMMA))(tested)
    assert_allclose(ours, expit(model.decision_function(tested)), atol=1e-4)


def test_a_precomputed_kernel_gives_scikit_learns_calibrated_probabilities():
    frames, positive = problem(300)
    tested = problem(50, seed=1)[0]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    theirs = CalibratedClassifierCV(SVC(C=4, gamma=GAMMA), cv=folds, ensemble=False)
    expected = theirs.fit(frames, positive).predict_proba(tested)[:, 1]
    assert_allclose(predictor(solve(frames, positive, 4, GAMMA, 0))(tested), expected, atol=2e-3)


@pytest.mark.parametrize("rare", [1, 2, 4])
def test_a_side_of_a_few_frames_is_learned_without_certainty(rare):
    frames = problem(100)[0]
    frames[:rare] = frames[:rare] / 4 + 1
    outputs = predictor(solve(frames, np.arange(100) < rare, 4, GAMMA, 0))(frames)
    assert 0 < outputs[rare:].max() < 0.1 < outputs[:rare].min() < 0.999


def test_the_seed_alone_decides_the_probabilities():
    first, other, again = (solve(*problem(200), 4, GAMMA, seed) for seed in (0, 1, 0))
    assert_array_equal(first.weights, again.weights)
    assert first.bias == again.bias != other.bias


def test_averaging_takes_the_mean_of_log_odds():
    machines = [solve(*problem(150, seed), 4, GAMMA, 0) for seed in range(3)]
    outputs = np.array([predictor(m)(problem(20, 9)[0]) for m in [averaged(machines), *machines]])
    odds = np.log(outputs / (1 - outputs))
    assert_allclose(odds[0], odds[1:].mean(axis=0), atol=1e-4)
