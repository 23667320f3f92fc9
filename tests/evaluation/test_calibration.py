from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from qbe_py.evaluation.calibration import calibrate, cnxe, min_cnxe
from qbe_py.evaluation.costs import QUESST
from qbe_py.evaluation.detection import sweep
from support import scoring as plain

PRIOR = QUESST.effective_prior


@given(plain.trial_tables(), st.sampled_from([PRIOR, 0.5]))
def test_cnxe_and_its_minimum_match_the_reference(table, prior):
    outcomes = plain.outcomes_of(table)
    assert cnxe(outcomes, prior) == approx(plain.cnxe(table, prior))
    assert min_cnxe(sweep(outcomes), prior) == approx(plain.min_cnxe(table, prior), abs=1e-9)


def test_tied_scores_tell_nothing():
    outcomes = plain.outcomes_of([[(0.0, False), (0.0, False), (0.0, True)]])
    assert (cnxe(outcomes, PRIOR), min_cnxe(sweep(outcomes), PRIOR)) == approx((1, 1))


def test_gaussian_scores_get_their_true_ratios():
    # Targets N(2, 1) against N(0, 1) have the ratio 2x - 2. The system reports 10x + 5.
    targets = np.arange(20000) % 4 == 0
    scores = 10 * (2 * targets + np.random.default_rng(0).normal(size=len(targets))) + 5
    fitted = calibrate(plain.outcomes_of([list(zip(scores, targets, strict=True))]), QUESST)
    assert (fitted.slope, fitted.offset) == approx((0.2, -3), rel=0.05)
    assert fitted.log_likelihood_ratios(fitted.threshold) == approx(np.log(12.49), abs=0.4)


@given(plain.trial_tables())
def test_any_dev_split_gives_a_rising_map_and_its_best_threshold(table):
    outcomes = plain.outcomes_of(table)
    fitted = calibrate(outcomes, QUESST)
    assert 0 < fitted.slope < np.inf
    ratios = replace(outcomes, score=fitted.log_likelihood_ratios(outcomes.score))
    assert cnxe(ratios, PRIOR) <= 1 + 1e-5
    assert plain.twv(table, fitted.threshold, 12.49) == approx(plain.mtwv(table, 12.49), abs=1e-9)
