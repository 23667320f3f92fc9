import numpy as np
import pytest
from libsvm import svm, svmutil
from numpy.testing import assert_allclose, assert_array_equal

from qbe_py.tokenizers.phonetic.machine import TILE, averaged, predictor
from qbe_py.tokenizers.phonetic.solver import machine_of, solve

GAMMA = 1 / 117


def problem(count, seed=0):
    rng = np.random.default_rng(seed)
    frames = rng.standard_normal((count, 117), np.float32)
    return frames, frames[:, :8].sum(axis=1) + rng.normal(size=count) > 1


def libsvm(frames, positive, cost, tested):
    """LIBSVM's model with its own RBF kernel, and its probabilities of the positive side."""
    svm.libsvm.srand(1)
    options = f"-q -b 1 -c {cost} -g {GAMMA} -e 1e-3"
    model = svmutil.svm_train(np.where(positive, 1, -1), frames.astype(float), options)
    rows = svmutil.svm_predict([], tested.astype(float), model, "-q -b 1")[2]
    return model, np.array(rows)[:, model.get_labels().index(1)]


@pytest.mark.parametrize(("cost", "flipped"), [(1, False), (32, True)])
def test_prediction_equals_libsvms(cost, flipped):
    frames, positive = problem(700)
    tested = np.vstack([problem(TILE + 9, seed=1)[0], frames[:5], 50 * frames[:5]])
    model, expected = libsvm(frames, positive ^ flipped, cost, tested)
    assert model.l > TILE
    assert_allclose(predictor(machine_of(model, frames, GAMMA))(tested), expected, atol=1e-4)


def test_a_precomputed_kernel_trains_the_same_machine():
    frames, positive = problem(300)
    tested = problem(50, seed=1)[0]
    ours = predictor(solve(frames, positive, 4, GAMMA, seed=0))(tested)
    assert_allclose(ours, libsvm(frames, positive, 4, tested)[1], atol=2e-3)


def test_the_seed_alone_decides_the_probabilities():
    first, other, again = (solve(*problem(200), 4, GAMMA, seed) for seed in (0, 1, 0))
    assert_array_equal(first.weights, again.weights)
    assert first.bias == again.bias != other.bias


def test_averaging_takes_the_mean_of_log_odds():
    machines = [solve(*problem(150, seed), 4, GAMMA, 0) for seed in range(3)]
    outputs = np.array([predictor(m)(problem(20, 9)[0]) for m in [averaged(machines), *machines]])
    odds = np.log(outputs / (1 - outputs))
    assert_allclose(odds[0], odds[1:].mean(axis=0), atol=1e-4)
