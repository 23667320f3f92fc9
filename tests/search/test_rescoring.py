import numpy as np
import pytest

from qbe_py.matching.frames import Frames
from qbe_py.search import blocks
from qbe_py.search.feedback import Pool
from qbe_py.search.hits import Hits
from qbe_py.search.normalisation import final_scores
from qbe_py.search.probe import Probe
from qbe_py.search.searcher import Searcher
from qbe_py.search.system import Expansion, Feedback, System
from support.archives import archive_of
from support.dtw import distance_matrix, least_means


def whole_cost(a, b):
    return least_means(distance_matrix(a, b, "cosine", 0))[len(b)]


def detect(archive, probes, system, threads):
    return Searcher(archive, system, threads).scan(probes)


def rescore(archive, probes, hits, system, threads, others=()):
    return Searcher(archive, system, threads).rescore(probes, hits, others)


def random_frames(seed, *lengths):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(length, 4)) for length in lengths]


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_FRAMES", 1)


@pytest.mark.parametrize("passing", [0, 2, 6])
def test_feedback_follows_the_papers_four_steps(tmp_path, passing):
    [query], pools = (
        random_frames(0, 6),
        [random_frames(1, 20, 300, 30, 9), random_frames(2, 200, 40)],
    )
    archives = [archive_of(tmp_path / str(k), x=pool) for k, pool in enumerate(pools)]
    probes, plain = [Probe({"x": Frames.pack(query)})], System(("x",), dtw="window")
    hits = [detect(archive, probes, plain, 1) for archive in archives]
    regions = [
        [(cost, pool[r][a:b]) for (r, a, b), cost in zip(h, h.cost, strict=True)]
        for pool, h in zip(pools, hits, strict=True)
    ]
    ranked = sorted(regions[0] + regions[1], key=lambda region: region[0])
    threshold = -ranked[passing - 1][0] - 1e-5 if passing else 0
    examples = [frames for _, frames in ranked[: min(3, passing)]]
    expected = [
        np.mean([cost, *(whole_cost(e, frames) for e in examples)]) for cost, frames in regions[0]
    ]

    system = System(("x",), dtw="window", feedback=Feedback(threshold))
    rescored = rescore(archives[0], probes, hits[0], system, 1, [Pool(archives[1], hits[1])])
    np.testing.assert_allclose(rescored.cost, expected, atol=1e-5)


def test_score_combination_aligns_each_stream_on_the_first_ones_regions(tmp_path):
    streams = {"x": random_frames(1, 20, 300, 30), "y": random_frames(2, 20, 300, 30)}
    queries = [dict(zip("xy", random_frames(n, n, n), strict=True)) for n in (5, 8)]
    archive = archive_of(tmp_path, **streams)
    probes = [Probe({k: Frames.pack(v) for k, v in query.items()}) for query in queries]
    system = System(("x", "y"), (3, 1), "score", "window")
    hits = detect(archive, probes, system.first_pass(), 1)
    assert list(hits) == list(detect(archive, probes, System(("x",), dtw="window"), 1))
    expected = [
        sum(
            w * whole_cost(queries[q][k], streams[k][r][a:b]) for k, w in [("x", 0.75), ("y", 0.25)]
        )
        for q, (r, a, b) in zip(hits.query, hits, strict=True)
    ]
    np.testing.assert_allclose(rescore(archive, probes, hits, system, 1).cost, expected, atol=1e-5)


def test_expansion_lifts_real_occurrences_and_invents_none(tmp_path):
    rng = np.random.default_rng(0)
    word, absent, *recordings = rng.normal(size=(32, 60, 64))
    for frames in recordings[:6]:
        frames[20:40] = word[:20] + 0.5 * rng.normal(size=(20, 64))
    queries = [word[:20] + 1.5 * rng.normal(size=(20, 64)), absent[:20]]
    archive, probes = (
        archive_of(tmp_path, x=recordings),
        [Probe({"x": Frames.pack(q)}) for q in queries],
    )
    system = System(("x",), expansion=Expansion())
    first = detect(archive, probes, system, 1)
    before, after = (
        1 - h.cost.reshape(2, -1) for h in (first, rescore(archive, probes, first, system, 1))
    )
    assert after[0, :6].min() > before[0, :6].max() + 0.1
    assert max(after[0, 6:].max(), after[1].max()) < 0.25


@pytest.mark.parametrize(
    ("method", "expected"),
    [
        ("none", [-1, -2, -3, -5, -5]),
        ("similarity", [0, -1, -2, -4, -4]),
        ("range", [1, 0.5, 0, 0, 0]),
        ("z", [1.5**0.5, 0, -(1.5**0.5), 0, 0]),
    ],
)
def test_scores_are_normalised_query_by_query(method, expected):
    zeros = np.zeros(5, int)
    hits = Hits(zeros, zeros, zeros + 1, np.array([0, 0, 0, 2, 2]), np.array([1.0, 2, 3, 5, 5]))
    np.testing.assert_allclose(final_scores(hits, System(("x",), normalise=method)), expected)
