import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbe_py.matching.frames import Frames
from qbe_py.search import candidates, coarse
from qbe_py.search.archive import Archive
from qbe_py.search.places import Place, Places
from qbe_py.search.probe import Probe
from qbe_py.search.searcher import Searcher
from qbe_py.search.system import System
from qbe_py.store.coarse import write_coarse
from support.archives import write_stream

SYSTEM = System(("x",), hits="all", normalise="similarity", threshold=0.8)
RARE, FREQUENT = np.random.default_rng(0).normal(size=(2, 10, 64)).repeat(2, axis=1)


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    for name, value in {"LEAST_SECONDS": 30, "_BLOCK_CELLS": 7, "_JOB_CELLS": 50}.items():
        monkeypatch.setattr(coarse, name, value)
    monkeypatch.setattr(coarse, "_SAMPLE_PIECE_SECONDS", 0.3)
    monkeypatch.setattr(candidates, "FEWEST", 8)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    """An archive, its coarse files, and where each word is. Some touch their recording's ends."""
    rng, folder = np.random.default_rng(1), tmp_path_factory.mktemp("coarse")
    recordings = [rng.normal(size=(n, 64)) for n in rng.integers(21, 2500, 120)]
    places = {"rare": [], "frequent": []}
    for number in rng.permutation(120)[:28].tolist():
        name, word = ("rare", RARE) if len(places["rare"]) < 4 else ("frequent", FREQUENT)
        last = len(recordings[number]) - 20
        start = [0, last, int(rng.integers(last))][len(places[name]) % 3]
        recordings[number][start : start + 20] = word + 0.2 * rng.normal(size=word.shape)
        places[name].append(Place(number, start, start + 20))
    shards, paths = [], []
    for first, stop in [(0, 1), (1, 70), (70, 120)]:
        shards.append(
            write_stream(
                folder / f"x/{first}.h5", recordings[first:stop], first=first, storage="int8"
            )
        )
        paths.append(folder / f"coarse/{first}.h5")
        write_coarse(paths[-1], {"x": shards[-1]}, {"x": 1})
    return Archive.of_streams({"x": shards}), paths, places


def probes(**fields):
    return [Probe({"x": Frames.pack(word, "int8")}, **fields) for word in (RARE, FREQUENT)]


def test_the_coarse_pass_gives_the_exhaustive_yes_hits_from_a_small_part(corpus, monkeypatch):
    archive, paths, places = corpus
    searcher, stream = Searcher(archive, SYSTEM, 2), coarse.CoarseStream(archive, paths, "x")
    quick, exhaustive = searcher.find(probes(), None, stream), searcher.find(probes(), None)
    tables = [
        searcher.report(hits, [*places], None).filter("decision") for hits in (quick, exhaustive)
    ]
    assert tables[0].equals(tables[1])
    for own, expected in zip(quick.by_query(2), places.values(), strict=True):
        np.testing.assert_allclose(list(own[own.cost < 0.2]), sorted(expected), atol=1)
    rare, frequent = map(len, quick.by_query(2))
    assert rare < frequent < len(exhaustive) / 4


def test_the_coarse_pass_keeps_to_the_recordings_that_are_asked_for(corpus):
    archive, paths, places = corpus
    stream, odd = coarse.CoarseStream(archive, paths, "x"), archive.whole(np.arange(1, 120, 2))
    hits = Searcher(archive, SYSTEM).find(probes(regions=odd), 2, stream)
    assert (hits.recording % 2).all() and len(hits) < odd.lengths.sum() / 100
    rare = hits[(hits.query == 0) & (hits.cost < 0.2)]
    assert {*rare.recording} == {number for number, *_ in places["rare"] if number % 2} != set()


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 30), st.integers(1, 9))))
def test_merged_places_hold_the_same_frames_once_and_in_order(rows):
    def frames(places):
        return [(p.recording, frame) for p in places for frame in range(p.start, p.end)]

    places = Places.of(Place(number, start, start + count) for number, start, count in rows)
    assert frames(places.merged()) == sorted(set(frames(places)))
