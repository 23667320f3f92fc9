import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbe_py.matching.coarse import CELL_FRAMES, pack, scan
from qbe_py.matching.frames import Frames
from support import dtw as reference


def expected_costs(frames, penalty, query):
    """Each cell's least cost, with the frames rounded as `pack` and `scan` round them."""
    rounded = np.rint(127 * frames / np.linalg.norm(frames, axis=1, keepdims=True)) / 127
    d = 1 - Frames.pack(query, "int8").dense() @ rounded.T + penalty
    costs = np.full(-(-len(frames) // CELL_FRAMES), np.inf)
    for (start, _), cost in reference.slope_costs(d).items():
        costs[start // CELL_FRAMES] = min(costs[start // CELL_FRAMES], cost)
    return costs


@given(st.integers(0, 2**32 - 1), st.sampled_from([4, 32, 48, 64]), st.integers(1, 70))
def test_a_cell_costs_its_best_path(seed, dimensions, count):
    rng = np.random.default_rng(seed)
    frames = rng.normal(size=(count, dimensions))
    penalty = np.where(rng.random(count) < 0.2, np.inf, rng.normal(0, 0.1, count))
    # Values of one size are rounded alike by every target.
    queries = [rng.integers(-1, 2, (rows, dimensions)) for rows in rng.integers(1, 6, 3)]
    expected = [expected_costs(frames, penalty, query) for query in queries]
    np.testing.assert_allclose(scan(pack(frames, penalty), queries), expected, atol=1e-5)


def test_the_largest_products_do_not_overflow():
    frames = np.repeat([[1, 1, 0, 0], [-1, -1, 0, 0], [1, 1, 1, 1], [0, 0, 0, -1]], CELL_FRAMES, 0)
    for query in frames[::CELL_FRAMES, None]:
        [costs] = scan(pack(frames, np.zeros(len(frames))), [query])
        np.testing.assert_allclose(costs, expected_costs(frames, 0, query), atol=1e-5)


def test_costs_depend_on_neither_threads_nor_company_nor_where_the_scan_starts():
    rng = np.random.default_rng(0)
    cells = pack(rng.normal(size=(9000, 32)), rng.normal(0, 0.1, 9000))
    queries = [rng.normal(size=(rows, 32)) for rows in [*rng.integers(5, 30, 20), 100]]
    costs = scan(cells, queries)
    np.testing.assert_array_equal(costs, scan(cells, queries, threads=3))
    for k in (3, 20):
        np.testing.assert_array_equal(costs[k, 37:], scan(cells[37:], [queries[k]])[0])


def test_a_slow_match_is_found_from_the_last_frame_of_any_cell():
    frames = np.random.default_rng(1).normal(size=(200 * CELL_FRAMES, 48))
    starts = np.arange(1, 190) * CELL_FRAMES - 1
    costs = scan(pack(frames, np.zeros(len(frames))), [frames[s : s + 80 : 2] for s in starts])
    np.testing.assert_allclose(costs.diagonal(), 0, atol=0.005)


def test_the_stored_layout_stays_as_it_is(tmp_path):
    cells = pack(np.array([[3.0, 0, 0, -4], [0, 0, 0, 0]]), np.array([0.5, 0]))
    assert cells.tobytes() == (
        np.array([76, 0, 0, -102, *[0] * 60], "i1").tobytes()
        + np.array([0.5, 0, *[np.inf] * 14], "<f4").tobytes()
    )
    np.save(tmp_path / "cells.npy", cells)
    mapped = np.load(tmp_path / "cells.npy", mmap_mode="r")
    assert scan(mapped, [np.array([[0, 1.0, 0, 0]])]).tolist() == [[1]]


def test_an_empty_stream_has_no_costs_and_other_dimensions_are_refused():
    cells = pack(np.zeros((0, 8)), np.zeros(0))
    assert scan(cells, [np.ones((3, 8))]).shape == (1, 0)
    with pytest.raises(ValueError, match="differ in dimensions"):
        scan(cells, [np.ones((3, 12))])
    with pytest.raises(ValueError, match="multiple of four"):
        pack(np.ones((3, 6)), np.zeros(3))
