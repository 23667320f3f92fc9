import numpy as np
import pytest
from msgspec.structs import replace

from qbe_py.search.copies import distinct
from qbe_py.search.hits import Hits
from qbe_py.search.places import Place, Places
from qbe_py.search.searcher import Searcher
from qbe_py.search.system import Expansion, System
from support.babble import WORD_FRAMES, archive_of, babble, copied, probe_of, said, saying

PLAIN = System(("x",), hits="all", expansion=Expansion(), normalise="similarity")
RESCORED = replace(PLAIN, rescorer="neural")


def search(archive, probe, system, top=None):
    searcher = Searcher(archive, system)
    return searcher.report(searcher.find([probe], top), ["q"], top)


def same_speech(archive, *pair):
    hits = Hits(*vars(Places.of(pair)).values(), np.zeros(2, int), np.zeros(2))
    return len(distinct(archive, hits, 2).copies) == 1


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_copy_is_the_same_speech_and_the_same_word_in_other_company_is_not(tmp_path, rng):
    word = babble(rng, WORD_FRAMES)
    original, again = saying(word, rng, variation=0), saying(word, rng, variation=0)
    inside_another = np.r_[babble(rng, 400), original, babble(rng, 400)]
    archive = archive_of(tmp_path, [original, copied(original, rng), inside_another, again])
    place, *others = (Place(k, at, at + 30) for k, at in enumerate([100, 104, 500, 100]))
    assert [same_speech(archive, place, other) for other in others] == [True, True, False]
    assert not same_speech(archive, place, Place(0, 110, 130))


def test_distinct_hits_are_those_that_a_plain_pairwise_check_finds(tmp_path, rng):
    word = babble(rng, WORD_FRAMES)
    originals = [saying(word, rng) for _ in range(6)]
    recordings = [*originals, *(copied(originals[k], rng) for k in (0, 0, 0, 2, 5))]
    archive = archive_of(tmp_path, recordings)
    hits = Searcher(archive, PLAIN).scan([probe_of(word)])
    expected = []
    for row in np.argsort(hits.cost):
        if not any(same_speech(archive, *hits[np.array([row, k])]) for k in expected):
            expected.append(row)
        if len(expected) == 6:
            break
    found = distinct(archive, hits, 6)
    assert found.rows.tolist() == expected
    source = np.array([0, 1, 2, 3, 4, 5, 0, 0, 0, 2, 5])[hits.recording]
    assert len(found.copies) == 5
    assert source[found.copies].tolist() == source[found.rows[found.originals]].tolist()


@pytest.mark.parametrize("system", [PLAIN, RESCORED], ids=["plain", "rescored"])
@pytest.mark.parametrize("layout", ["twins", "one long copy"])
def test_copies_do_not_vouch_for_a_word_that_is_not_there(tmp_path, rng, system, layout):
    recordings = [babble(rng, 250) for _ in range(40)]
    copies = [copied(own, rng) for own in recordings]
    copies = copies if layout == "twins" else [np.concatenate(copies)]
    probe = probe_of(babble(rng, WORD_FRAMES))
    alone = search(archive_of(tmp_path / "alone", recordings), probe, system)
    doubled = search(archive_of(tmp_path / "doubled", recordings + copies), probe, system)
    assert doubled["score"].max() < alone["score"].max() + 0.03


def test_a_hit_is_listed_once_with_its_copies_but_a_benchmark_gets_every_row(tmp_path, rng):
    word = babble(rng, WORD_FRAMES)
    recordings = [saying(word, rng) for _ in range(3)] + [babble(rng, 250) for _ in range(30)]
    archive = archive_of(
        tmp_path, [*recordings, recordings[1], np.r_[babble(rng, 50), recordings[1]]]
    )
    probe, searcher = probe_of(said(word, rng)), Searcher(archive, RESCORED)
    table = search(archive, probe, RESCORED, 3)
    assert dict(table["recording", "copies"].rows()) == {
        "r0": None,
        "r1": "r33@2.00-2.60 | r34@3.00-3.60",
        "r2": None,
    }
    rows = searcher.report(searcher.find([probe], "all"), ["q"], fold_copies=False).head(5)
    scores = dict(rows["recording", "score"].rows())
    assert scores["r1"] == scores["r33"] == scores["r34"]


def test_the_copies_of_a_querys_own_place_are_not_found(tmp_path, rng):
    word = babble(rng, WORD_FRAMES)
    source = saying(word, rng)
    copies = [copied(source, rng) for _ in range(15)]
    archive = archive_of(tmp_path, [source, saying(word, rng), *copies])
    table = search(archive, probe_of(source[100:130], sources=[Place(0, 100, 130)]), RESCORED)
    assert table.filter(table["start"].is_between(1.8, 2.2))["recording"].to_list() == ["r1"]
    assert table["recording"][0] == "r1"
