import os
import signal
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbe_py.errors import InputError
from qbe_py.matching import kernel
from qbe_py.matching.frames import Frames
from qbe_py.matching.kernel import Segmental, Slope, Stream, Whole, Window, spans_of
from support import dtw as reference

VARIANTS = [Slope(), Window(), Window(band=0), Window(band=1), Segmental(3), Segmental(), Whole()]
KINDS = [
    ("log_inner", "float32"),
    ("log_inner", "sparse"),
    ("cosine", "float32"),
    ("cosine", "int8"),
    ("kl", "float32"),
    ("kl", "sparse"),
    ("symmetric_kl", "float32"),
    ("penalty", "float32"),
]
seeds = st.integers(0, 2**32 - 1)


def random_stream(rng, rows, columns, distance="cosine", storage="float32", weight=1.0):
    dimensions = rng.choice([3, 8, 21, 64])

    def frames(count):
        if distance == "cosine":
            dense = rng.normal(size=(count, dimensions))
        else:
            dense = rng.dirichlet(np.full(dimensions, 0.2), count)
        return Frames.pack(dense, storage, keep=5)

    queries = frames(rows)
    if storage == "int8":  # small enough that no target scales them down
        queries = Frames(queries.values // 16, None, dimensions)
    return Stream(queries, frames(columns), distance, weight, rng.choice([1e-3, 1e-12]))


def combined(streams):
    return sum(
        s.weight
        * reference.distance_matrix(s.queries.dense(), s.archive.dense(), s.distance, s.floor)
        for s in streams
    )


def allowed_paths(d, dtw):
    match dtw:
        case Slope():
            costs = reference.slope_costs(d)
        case Window(band):
            costs = reference.window_costs(d, int(band * len(d) + 1e-9), 1)
        case Segmental(skip):
            costs = reference.window_costs(d, skip, skip)
        case Whole():
            costs = {}
    return costs or reference.whole_costs(d)


@given(seeds, st.lists(st.sampled_from(KINDS), min_size=1, max_size=9))
def test_distances_are_the_weighted_sum_of_each_streams(seed, kinds):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(1, 12), rng.integers(1, 150)
    streams = [random_stream(rng, rows, columns, *kind, rng.choice([0.5, 2])) for kind in kinds]
    streams[0].queries.values[0] = streams[0].archive.values[-1] = 0
    np.testing.assert_allclose(kernel.distances(streams), combined(streams), rtol=2e-5, atol=1e-4)


@given(seeds, st.sampled_from([32, 48, 96, 192]))
def test_only_targets_without_a_dot_product_round_a_querys_bytes_again(seed, dimensions):
    rng = np.random.default_rng(seed)
    queries, archive = (Frames.pack(rng.normal(size=(n, dimensions)), "int8") for n in (9, 70))
    streams = [Stream(queries, archive, "cosine")]
    errors = kernel.distances(streams) - combined(streams)
    rounds = kernel.current_target() in ("avx2", "portable")
    assert np.sqrt(np.mean(errors**2)) < (0.04 / np.sqrt(dimensions) if rounds else 1e-6)


@pytest.mark.parametrize("dimensions", [4, 36, 192, 1024])
def test_the_largest_bytes_do_not_overflow(dimensions):
    patterns = [[1], [-1], [1, -1], [1, 1, -1, -1], [1, 1, 0, 0], [0, 0, 0, -1]]
    frames = Frames.pack(np.array([np.resize(signs, dimensions) for signs in patterns]), "int8")
    streams = [Stream(frames, frames, "cosine")]
    np.testing.assert_allclose(kernel.distances(streams), combined(streams), atol=1e-5)


@pytest.mark.parametrize("rows", [2, 60])
def test_posteriors_of_many_dimensions_give_the_same_for_few_queries_and_for_many(rows):
    rng = np.random.default_rng(0)
    streams = [
        Stream(
            *(Frames.pack(rng.dirichlet(np.full(size, 0.01), n), form, 16) for n in (rows, 150)),
            "log_inner",
        )
        for size, form in [(700, "sparse"), (40, "float32"), (300, "sparse")]
    ]
    np.testing.assert_allclose(kernel.distances(streams), combined(streams), rtol=2e-5, atol=1e-4)


def test_many_small_inner_products_do_not_underflow():
    one, other = Frames.pack(np.eye(2)[:1]), Frames.pack(np.eye(2)[1:])
    streams = [Stream(one, other, "log_inner", 1 / 12, 1e-10)] * 12
    assert kernel.distances(streams)[0, 0] == pytest.approx(-np.log(1e-10), rel=1e-5)


@pytest.mark.parametrize("dtw", VARIANTS, ids=repr)
@pytest.mark.parametrize("seed", range(5))
def test_hits_are_the_best_allowed_paths(dtw, seed):
    rng = np.random.default_rng(seed)
    queries = spans_of([1, *rng.integers(2, 8, 2)])
    spans = spans_of([rng.integers(1, 4), 16, rng.integers(4, 80)])
    kinds = [KINDS[k] for k in rng.integers(len(KINDS), size=2)]
    streams = [random_stream(rng, queries[-1, 1], spans[-1, 1], *kind, 0.5) for kind in kinds]
    streams.append(random_stream(rng, queries[-1, 1], spans[-1, 1]))
    matrix = combined(streams)
    best = kernel.search(streams, queries, spans, dtw)
    peaks = kernel.search(streams, queries, spans, dtw, peaks=True)

    assert best[["query", "span"]].tolist() == [(q, s) for q in range(3) for s in range(3)]
    for query, span, start, end, cost in best.tolist():
        costs = allowed_paths(matrix[slice(*queries[query]), slice(*spans[span])], dtw)
        assert cost == pytest.approx(min(costs.values()), abs=1e-4)
        assert cost == pytest.approx(costs[start, end], abs=1e-4)

        starts = sorted({start for start, _ in costs})
        profile = np.array([min(c for (s, _), c in costs.items() if s == at) for at in starts])
        padded = np.r_[np.inf, profile, np.inf]
        margin = np.minimum(padded[:-2], padded[2:]) - profile
        found = peaks[(peaks["query"] == query) & (peaks["span"] == span)]
        assert {*np.compress(margin > 1e-4, starts)} <= {*found["start"]}
        assert {*found["start"]} <= {*np.compress(margin > -1e-4, starts)}
        for _, _, start, end, cost in found.tolist():
            assert cost == pytest.approx(costs[start, end], abs=1e-4)
            assert cost == pytest.approx(profile[starts.index(start)], abs=1e-4)


@pytest.mark.parametrize("dtw", VARIANTS[:-1], ids=repr)
def test_long_recordings_and_many_queries_give_what_short_ones_do(dtw):
    rng = np.random.default_rng(0)
    queries = spans_of(rng.integers(20, 40, 3))
    streams = [random_stream(rng, queries[-1, 1], 5000)]
    whole = spans_of([5000])
    peaks = kernel.search(streams, queries, whole, dtw, peaks=True)
    for offset in range(0, 4200, 600):
        part = kernel.search(streams, queries, np.array([[offset, offset + 800]]), dtw, peaks=True)
        part["start"] += offset
        part, expected = (
            hits[(hits["start"] > offset) & (hits["start"] < offset + 700)]
            for hits in (part, peaks)
        )
        np.testing.assert_array_equal(part["start"], expected["start"])
        np.testing.assert_allclose(part["cost"], expected["cost"], atol=1e-5)
    least = [peaks["cost"][peaks["query"] == q].min() for q in range(3)]
    np.testing.assert_allclose(
        kernel.search(streams, queries, whole, dtw)["cost"], least, atol=1e-5
    )


@given(seeds, st.sampled_from(VARIANTS[1:-1]), st.sampled_from([1, 4, 12]))
def test_no_window_that_is_ruled_out_is_the_best(seed, dtw, held):
    """Sounds that are held tempt a path out of its band, where the bounds are loosest."""
    rng = np.random.default_rng(seed)
    sounds = rng.normal(size=(6, 8))

    def speech(length):
        frames = sounds[rng.integers(len(sounds), size=length)].repeat(held, axis=0)[:length]
        return Frames.pack(frames + rng.normal(0, rng.choice([0, 0.3]), frames.shape))

    queries, spans = spans_of([rng.integers(1, 40)]), spans_of([rng.integers(1, 400)])
    streams = [Stream(speech(queries[0, 1]), speech(spans[0, 1]), "cosine")]
    [best] = kernel.search(streams, queries, spans, dtw)
    every = kernel.search(streams, queries, spans, dtw, peaks=True)
    assert best["cost"] == pytest.approx(every["cost"].min(), abs=2e-5)


@pytest.mark.parametrize("dtw", [Slope(), Window(), Segmental(), Whole()], ids=repr)
def test_hits_depend_on_neither_threads_nor_company(dtw):
    rng = np.random.default_rng(1)
    queries, spans = spans_of(rng.integers(5, 25, 160)), spans_of(rng.integers(1, 90, 40))
    streams = [random_stream(rng, queries[-1, 1], spans[-1, 1], *kind) for kind in KINDS[1:4]]
    hits = kernel.search(streams, queries, spans, dtw)
    np.testing.assert_array_equal(hits, kernel.search(streams, queries, spans, dtw, threads=3))
    alone = kernel.search(streams, queries[-1:], spans[7:], dtw)
    fields = ["start", "end", "cost"]
    assert alone[fields].tolist() == hits[-33:][fields].tolist()


@pytest.mark.parametrize("dtw", VARIANTS[:-1], ids=repr)
@pytest.mark.parametrize("start", [0, 90])
def test_a_match_on_the_first_or_last_frame_is_found(dtw, start):
    archive = Frames.pack(np.random.default_rng(2).normal(size=(102, 16)))
    stream = Stream(archive[start : start + 12], archive, "cosine")
    [hit] = kernel.search([stream], spans_of([12]), spans_of([102]), dtw)
    assert (hit["start"], hit["end"]) == (start, start + 12)
    assert hit["cost"] == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("dtw", VARIANTS, ids=repr)
@pytest.mark.parametrize(
    ("distance", "cost"), [("cosine", 1), ("log_inner", np.log(1e4)), ("kl", 0)]
)
def test_all_zero_frames_have_a_defined_cost(dtw, distance, cost):
    zeros = Frames.pack(np.zeros((50, 4)))
    hits = kernel.search(
        [Stream(zeros, zeros, distance)], spans_of([1, 40]), spans_of([3, 47]), dtw
    )
    np.testing.assert_allclose(hits["cost"], [cost] * 4, atol=1e-4)


@given(seeds)
def test_warping_path_has_the_least_mean(seed):
    rng = np.random.default_rng(seed)
    d = rng.random(rng.integers(1, 22, 2))
    rows, columns = kernel.warping_path(d)
    assert {*zip(np.diff(rows), np.diff(columns), strict=True)} <= {(0, 1), (1, 0), (1, 1)}
    assert (rows[0], columns[0], rows[-1] + 1, columns[-1] + 1) == (0, 0, *d.shape)
    assert d[rows, columns].mean() == pytest.approx(reference.least_means(d)[d.shape[1]], abs=1e-5)


@given(seeds)
def test_suppression_is_greedy(seed):
    rng = np.random.default_rng(seed)
    streams = [random_stream(rng, 20, 300)]
    peaks = kernel.search(streams, spans_of([8, 12]), spans_of([100, 200]), Slope(), peaks=True)
    kept = kernel.suppress(peaks)
    for group in [(0, 0), (0, 1), (1, 0), (1, 1)]:
        given_hits, ours = ([h[2:] for h in x.tolist() if h[:2] == group] for x in (peaks, kept))
        assert ours == reference.non_overlapping(given_hits)


def test_ctrl_c_ends_a_search_that_would_take_hours():
    streams = [random_stream(np.random.default_rng(0), 300, 700)]
    spans = np.tile([0, 700], (2_000_000, 1))
    # The timer's thread can only send the signal if the search has released the GIL.
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            kernel.search(streams, spans_of([300]), spans, Window(), threads=2)
    finally:
        signal.signal(signal.SIGINT, previous)


def test_bad_arguments_are_refused(monkeypatch):
    stream = random_stream(np.random.default_rng(0), 4, 9, "log_inner")
    with pytest.raises(ValueError, match="outside the frames"):
        kernel.search([stream], spans_of([4]), spans_of([10]), Slope())
    beyond = Frames(np.ones((9, 1), np.float32), np.full((9, 1), 99, np.uint16), 64)
    with pytest.raises(ValueError, match="past the last dimension"):
        kernel.distances([stream._replace(archive=beyond)])
    for bad in (stream._replace(archive=beyond), stream._replace(queries=beyond)):
        with pytest.raises(ValueError, match="past the last dimension"):
            kernel.search([bad], spans_of([4]), spans_of([9]), Slope(), threads=2)
    monkeypatch.setenv("QBE_TARGET", "mmx")
    with pytest.raises(InputError, match="portable"):
        kernel.distances([stream])
