import numpy as np
import pytest
from msgspec.structs import replace
from pytest import approx
from scipy.optimize import minimize
from scipy.special import expit

from qbe_py.errors import InputError
from qbe_py.search.places import Place, Places
from qbe_py.search.probability import Refit
from qbe_py.search.searcher import Searcher
from qbe_py.search.system import Expansion, Feedback, System
from support.babble import WORD_FRAMES, archive_of, babble, probe_of, said, saying

SYSTEM = System(
    ("x",), hits="all", expansion=Expansion(), rescorer="neural", normalise="similarity"
)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """An archive with a word in every twentieth recording, a probe for it, and one for another."""
    rng = np.random.default_rng(0)
    word = babble(rng, WORD_FRAMES)
    recordings = [babble(rng, 250) if k % 20 else saying(word, rng) for k in range(600)]
    probes = [probe_of(said(word, rng)), probe_of(babble(rng, WORD_FRAMES))]
    return archive_of(tmp_path_factory.mktemp("babble"), recordings), probes


def search(corpus, system=SYSTEM, recordings=100, **options):
    archive, probes = corpus
    regions = archive.whole(np.arange(recordings))
    searcher = Searcher(archive, system, regions=regions, **options)
    hits = searcher.find([probe._replace(regions=regions) for probe in probes], "all")
    return searcher.report(hits, ["present", "absent"])


@pytest.mark.parametrize("rescorer", ["neural", "light"])
def test_a_word_is_yes_where_it_is_and_an_absent_word_nowhere(corpus, rescorer):
    table = search(corpus, replace(SYSTEM, rescorer=rescorer))
    yes = table.filter("decision")
    assert sorted(yes["query", "recording"].rows()) == [
        ("present", f"r{k}") for k in range(0, 100, 20)
    ]
    assert (table["decision"] == (table["probability"] >= SYSTEM.yes_from)).all()
    assert table["score"].max() < 1
    for own in table.partition_by("query"):
        assert own["probability"].is_sorted(descending=True)
        assert own["score"].is_sorted(descending=True)


def test_a_hits_probability_hardly_depends_on_the_archives_size(corpus):
    small, large = (search(corpus, recordings=count) for count in (100, 600))
    same = small.join(large, ["query", "recording", "start"]).filter(query="present")
    assert same["decision"].sum() == 5
    np.testing.assert_allclose(same["probability"], same["probability_right"], atol=0.05)
    assert abs((same["log_odds"] - same["log_odds_right"]).median()) < 1


def test_hours_of_something_unlike_speech_change_no_probability(corpus, tmp_path):
    archive, probes = corpus
    speech = [archive.frames_at(place)["x"].dense() for place in archive.whole(np.arange(100))]
    hum = list(1 + np.random.default_rng(0).normal(0, 0.1, (10, 20000, 64)))
    alone = search(corpus).group_by("query", maintain_order=True).head(10)
    filled = search((archive_of(tmp_path, speech + hum), probes), recordings=110)
    same = alone.join(filled, ["query", "recording", "start"])
    assert len(same) > 15
    np.testing.assert_allclose(same["probability"], same["probability_right"], atol=0.02)


def test_the_best_hits_are_rated_alike_when_only_their_regions_and_a_sample_are_searched(corpus):
    archive, [probe, _] = corpus
    searcher, sample = Searcher(archive, SYSTEM), archive.whole(np.arange(1, 600, 4))
    likely = np.unique(searcher.scan([probe]).best(300).recording)
    regions = Places.concatenate([archive.whole(likely), sample]).merged()
    whole, narrowed = (
        searcher.report(searcher.find([own], None), ["q"], None)
        for own in (probe, probe._replace(regions=regions, sample=sample))
    )
    assert whole["recording"].sort().equals(narrowed["recording"].sort())
    np.testing.assert_allclose(narrowed["probability"], whole["probability"], atol=0.02)


@pytest.mark.parametrize("frames", [1, 3, 40])
def test_an_archive_of_a_moment_gives_no_yes(tmp_path, frames):
    rng = np.random.default_rng(frames)
    searcher = Searcher(archive_of(tmp_path, [babble(rng, 50)[:frames]]), SYSTEM)
    table = searcher.report(searcher.find([probe_of(babble(rng, WORD_FRAMES))], None), ["q"], None)
    assert len(table)
    assert table["probability"].is_between(0, 0.2).all()


def test_a_systems_threshold_is_on_the_score_and_a_searchs_on_the_probability(corpus):
    system = replace(SYSTEM, threshold=0.3)
    by_score, by_probability = search(corpus, system), search(corpus, system, yes_from=0.001)
    assert (by_score["decision"] == (by_score["score"] >= 0.3)).all()
    assert (by_probability["decision"] == (by_probability["probability"] >= 0.001)).all()
    assert 5 < by_score["decision"].sum() != by_probability["decision"].sum()


def test_an_unknown_rescorer_is_named(corpus):
    with pytest.raises(InputError, match="'nueral', and not light, neural or"):
        search(corpus, replace(SYSTEM, rescorer="nueral"))


@pytest.mark.parametrize(("count", "slope", "shift"), [(5, 1, 3), (60, 0.6, -2), (3000, 0.7, 1.5)])
def test_a_refit_is_the_most_probable_line(count, slope, shift):
    rng = np.random.default_rng(0)
    log_odds = np.r_[rng.normal(0, 3, count), 9, -9]
    right = np.r_[rng.random(count) < expit(slope * log_odds[:count] + shift), False, True]

    def loss(line):
        odds = np.where(right, -1, 1) * (line[0] * log_odds + line[1])
        return np.logaddexp(0, odds).sum() + (((line - [1, 0]) / [0.15, 0.7]) ** 2).sum() / 2

    refit = Refit.of(list(zip(log_odds, right, strict=True)))
    assert refit == approx(minimize(loss, [1, 0]).x, abs=1e-3)
    assert count < 1000 or refit == approx((slope, shift), abs=0.1)


def test_marks_of_one_kind_move_probabilities_only_a_little():
    assert Refit.of([(0.0, True)] * 500) == (1, 0.7)
    assert Refit.of([(4.0, False)] * 500) == (1, -0.7)
    assert Refit.of([]) == (1, 0)


def test_a_query_with_no_hit_beside_its_own_place_gets_an_empty_table(tmp_path):
    word = babble(np.random.default_rng(0), WORD_FRAMES)
    searcher = Searcher(archive_of(tmp_path, [word]), SYSTEM)
    probe = probe_of(word, sources=[Place(0, 0, WORD_FRAMES)])
    table = searcher.report(searcher.find([probe], None), ["q"], None)
    assert table.is_empty()
    assert "probability" in table


@pytest.mark.parametrize(
    "changes",
    [
        {"hits": "best"},
        {"dtw": "window", "normalise": "z"},
        {"expansion": None},
        {"expansion": None, "feedback": Feedback(-1)},
    ],
)
def test_a_system_that_is_like_a_shipped_one_keeps_its_rescorer(corpus, changes):
    best = search(corpus, replace(SYSTEM, **changes), recordings=40).head(2)
    assert sorted(best["recording"]) == ["r0", "r20"]
    assert best["decision"].all()
