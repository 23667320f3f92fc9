from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from qbe_py.evaluation.costs import NIST, QUESST
from qbe_py.evaluation.detection import decided, maximum_twv, sweep
from support import scoring as plain


def test_the_benchmarks_costs():
    assert (NIST.beta, QUESST.beta) == approx((999.9, 12.49))
    assert QUESST.effective_prior == approx(0.0741289, abs=1e-7)


@given(plain.trial_tables(), st.sampled_from([0.3, 2.0, 12.49]))
def test_eer_and_twv_match_the_reference(table, beta):
    outcomes = plain.outcomes_of(table)
    curve = sweep(outcomes)
    mtwv, threshold = maximum_twv(curve, beta)
    assert curve.pooled.eer() == approx(plain.eer(table))
    assert mtwv == approx(plain.mtwv(table, beta), abs=1e-9)
    assert mtwv == approx(plain.twv(table, threshold, beta), abs=1e-9)
    atwv = decided(outcomes, outcomes.score >= 0.5).twv(beta).mean()
    assert atwv == approx(plain.twv(table, 0.5, beta), abs=1e-9)


def test_a_term_in_every_recording_has_no_false_alarms():
    curve = sweep(plain.outcomes_of([[(1.0, True), (2.0, True)]]))
    assert maximum_twv(curve, QUESST.beta) == (1, 1)
    assert curve.pooled.eer() == 0
