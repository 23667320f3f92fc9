import numpy as np
import pytest
from pytest import approx

from qbe_py.matching import kernel
from qbe_py.matching.frames import Frames
from qbe_py.matching.paths import best_path


@pytest.mark.parametrize("dtw", [kernel.Slope(), kernel.Window(), kernel.Segmental(2)])
def test_the_mean_along_the_path_is_the_hits_cost(dtw):
    rng = np.random.default_rng(0)
    for _ in range(100):
        query, archive = (Frames.pack(rng.normal(size=(rng.integers(1, n), 3))) for n in (25, 40))
        streams = [kernel.Stream(query, archive, "cosine")]
        [hit] = kernel.search(streams, *(kernel.spans_of([len(f)]) for f in (query, archive)), dtw)
        path = best_path(streams, (0, len(archive)), dtw)
        assert kernel.distances(streams)[path].mean() == approx(hit["cost"], abs=1e-4)
        assert path[1][[0, -1]].tolist() == [hit["start"], hit["end"] - 1]
