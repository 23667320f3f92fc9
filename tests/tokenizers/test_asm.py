import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from qbe_py.tokenizers.asm import Asm
from qbe_py.tokenizers.asm.emissions import stacked, state_scores
from qbe_py.tokenizers.asm.segmentation import boundaries
from qbe_py.tokenizers.asm.viterbi import best_paths
from qbe_py.tokenizers.mixture import Mixture
from support.excerpts import excerpt
from support.vowels import clustered, purity


@given(st.integers(1, 15), st.integers(1, 3), st.integers(1, 4), st.floats(0, 3))
def test_paths_are_as_good_as_a_plain_viterbi_finds(frames, states, units, penalty):
    scores = np.random.default_rng(frames).normal(size=(3, frames, states, units))
    state, unit = np.divmod(np.arange(states * units), units)
    moves = np.where((state[:, None] == states - 1) & (state == 0), -penalty, -np.inf)
    moves[(unit[:, None] == unit) & np.isin(state - state[:, None], [0, 1])] = 0
    paths = best_paths(scores.astype(np.float32), penalty)
    for lane, path in zip(scores.reshape(3, frames, -1), paths, strict=True):
        best = lane[0]
        for row in lane[1:]:
            best = (best[:, None] + moves).max(axis=0) + row
        total = lane[range(frames), path].sum() + moves[path[:-1], path[1:]].sum()
        assert total == pytest.approx(best.max(), abs=1e-4)


def test_states_of_unequal_size_score_as_they_do_alone():
    rng = np.random.default_rng(0)
    states = [
        Mixture(np.full(n, 1 / n), rng.normal(size=(n, 2)), rng.uniform(1, 2, (n, 2)), np.ones(2))
        for n in (3, 1, 4)
    ]
    frames = rng.normal(size=(600, 2)).astype(np.float32)
    expected = np.column_stack([state.log_likelihoods(frames) for state in states])
    np.testing.assert_allclose(state_scores(stacked(states), 3, frames), expected, atol=1e-4)


def test_boundaries_fall_where_the_sound_changes():
    frames = np.repeat([[0.0], [5], [1], [9]], [10, 7, 20, 8], axis=0)
    assert boundaries(frames, 6).tolist() == [0, 10, 17, 37, 45]


def test_units_follow_sounds_whatever_the_threads():
    clips = [excerpt(streams={"x": clustered(seed, 3000, run=10)[0]}) for seed in range(3)]
    asm = Asm(input="x", units=12, gaussians=2, iterations=5)
    model = asm.fit(clips, 1)
    np.testing.assert_equal(asm.fit(clips, 3), model)
    assert len(model["weights"]) == 12 * 3 * 2
    frames, labels = clustered(9, 500, run=10)
    posteriors = asm.encoder(model)(excerpt(streams={"x": frames}))
    assert (posteriors.shape, posteriors.dtype) == ((500, 36), np.float32)
    assert purity(posteriors.argmax(axis=1) % 12, labels) > 0.97


@pytest.mark.parametrize("count", [1, 5, 400])
@pytest.mark.parametrize("spread", [0, 1])
def test_scarce_or_constant_frames_shrink_the_model(count, spread):
    frames = np.random.default_rng(0).normal(3, spread, (count, 4)).astype(np.float32)
    clip = excerpt(streams={"x": frames})
    posteriors = Asm(input="x").encoder(Asm(input="x").fit([clip], 1))(clip)
    assert posteriors.shape[1] < 12
    np.testing.assert_allclose(posteriors.sum(axis=1), 1, rtol=1e-5)
