from hypothesis import given
from pytest import approx

from qbe_py.evaluation.ranking import precisions
from support import scoring as plain


@given(plain.trial_tables())
def test_precisions_match_the_reference(table):
    average, at_n = precisions(plain.outcomes_of(table))
    assert average == approx([plain.average_precision(row) for row in table])
    assert at_n == approx([plain.precision_at_n(row) for row in table])


def test_a_tied_target_ranks_below_and_one_with_no_hit_last():
    row = [(2.0, True), (2.0, False), (plain.NO_HIT, True), (plain.NO_HIT, False)]
    (average,), (at_n,) = precisions(plain.outcomes_of([row]))
    assert (average, at_n) == approx(((1 / 2 + 2 / 4) / 2, 1 / 2))
