import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbe_py.errors import InputError
from qbe_py.evaluation.protocols import Submission, by_occurrence, by_trial
from support.scoring import best_matching, hits_of, reference_of

QUARTERS = st.integers(2, 16).map(lambda n: n / 4)


def judged(outcomes):
    return sorted(zip(outcomes.score.tolist(), outcomes.correct.tolist(), strict=True))


@given(
    st.lists(st.tuples(QUARTERS, st.sampled_from([0.25, 2])), min_size=1, max_size=3),
    st.lists(st.tuples(QUARTERS, st.integers(0, 3)), max_size=5),
)
def test_matching_is_the_best_of_all_pairings(words, hits):
    spans = [(start, start + duration) for start, duration in words]
    truth = reference_of([("a", 1, *s, "w") for s in spans], {"q": "w"}, [("a", 1, 0, 99)])
    table = hits_of([("q", "a", middle - 0.25, middle + 0.25, score) for middle, score in hits])
    outcomes = by_occurrence(Submission.of(table, truth))
    assert sorted(outcomes.score[outcomes.correct]) == best_matching(spans, hits)


def test_the_best_hit_gives_way_so_that_both_occurrences_are_found():
    # words      [1 - 2] [2.5 - 3]
    # midpoints    1.5  2.25
    words = [("a", 1, 1, 2, "w"), ("a", 1, 2.5, 3, "w")]
    truth = reference_of(words, {"q": "w"}, [("a", 1, 0, 99)])
    hits = hits_of([("q", "a", 2, 2.5, 9), ("q", "a", 1, 2, 1)])
    assert judged(by_occurrence(Submission.of(hits, truth))) == [(1, True), (9, True)]


@pytest.mark.parametrize("order", [1, -1])
def test_tied_hits_on_one_occurrence_count_the_same_in_any_order(order):
    truth = reference_of([("a", 1, 1, 2, "w")], {"q": "w"}, [("a", 1, 0, 99)])
    hits = hits_of([("q", "a", 1, 2, 0, True), ("q", "a", 1, 2, 0, False)][::order], "decision")
    outcomes = by_occurrence(Submission.of(hits, truth))
    assert outcomes.correct.tolist() == outcomes.decision.tolist()


def test_only_the_excerpts_are_scored():
    # channel 1  [10 ---- 40]   [60 ---- 90]      words at 5, 20, 39.8 (astride), 70
    # channel 2  [10 ---- 40]                     a word at 30
    # channel 3  not searched                     a word at 20
    starts = [(1, 5), (1, 20), (1, 39.8), (1, 70), (2, 30), (3, 20)]
    truth = reference_of(
        [("a", channel, start, start + 0.5, "w") for channel, start in starts],
        {"q": "w"},
        [("a", 1, 10, 40), ("a", 1, 60, 90), ("a", 2, 10, 40)],
    )
    places = [(1, 5), (1, 20), (2, 20), (2, 30), (1, 50), (3, 20), (1, 39.8)]
    rows = [("q", "a", s, s + 0.5, score, c) for score, (c, s) in enumerate(places)]
    outcomes = by_occurrence(Submission.of(hits_of(rows, "channel"), truth))
    assert (outcomes.targets, outcomes.non_targets) == (3, 60 - 3)
    assert judged(outcomes) == [(1, True), (2, False), (3, True)]


def test_a_trial_takes_its_best_hit_and_a_term_that_never_occurs_is_left_out():
    truth = reference_of(
        [("b", 1, 1, 2, "w")], {"p": "absent", "q": "w"}, [(name, 1, 0, 9) for name in "abc"]
    )
    rows = [("q", "b", 5, 6, 3), ("q", "a", 0, 1, 2), ("q", "b", 1, 2, 1), ("p", "a", 0, 1, 7)]
    submission = Submission.of(hits_of(rows), truth)
    outcomes = by_trial(submission)
    assert (outcomes.queries, outcomes.unlisted()) == (["q"], (0, 1))
    assert judged(outcomes) == [(2, False), (3, True)]
    assert judged(by_trial(submission, default_score=-10)) == [(-10, False), *judged(outcomes)]


def test_channels_are_trials_of_their_own_only_if_hits_name_them():
    truth = reference_of([("a", 2, 1, 2, "w")], {"q": "w"}, [("a", 1, 0, 9), ("a", 2, 0, 9)])
    hits = hits_of([("q", "a", 1, 2, 5, 1)], "channel")
    assert judged(by_trial(Submission.of(hits, truth))) == [(5, False)]
    assert judged(by_trial(Submission.of(hits.drop("channel"), truth))) == [(5, True)]


def test_more_occurrences_than_seconds_is_refused():
    truth = reference_of([("a", 1, 0, 1, "w")], {"q": "w"}, [("a", 1, 0, 1)])
    with pytest.raises(InputError, match="too little"):
        by_occurrence(Submission.of(hits_of([]), truth))
