import numpy as np
from numpy.testing import assert_allclose

from qbe_py.tokenizers.phonetic.context import LEVEL_KEPT, Examples
from support.excerpts import excerpt

RNG = np.random.default_rng(0)
CLIPS = [RNG.normal(3, 2, (length, 13)).astype(np.float32) for length in (20, 1, 6)]


def examples(lengths):
    return Examples([excerpt(streams={"x": clip}) for clip in CLIPS], "x", np.array(lengths), 0.5)


def test_training_and_encoding_stack_nine_frames_of_one_excerpt():
    everything = np.concatenate(CLIPS)
    weights = 1 / np.sqrt(np.arange(1, 14))
    weights /= np.sqrt(np.mean(weights**2))
    expected = []
    for clip in CLIPS:
        standard = (clip - everything.mean(axis=0)) / everything.std(axis=0)
        for t in range(len(clip)):
            stack = standard[[min(max(t + k, 0), len(clip) - 1) for k in range(-4, 5)]]
            expected.append(((stack - (1 - LEVEL_KEPT) * stack.mean(axis=0)) * weights).ravel())
    made = examples([20, 1, 6])
    drawn = made.draw(np.arange(27), 0, RNG)
    assert (drawn.shape, drawn.dtype) == ((27, 117), np.float32)
    assert_allclose(drawn, expected, atol=1e-4)
    assert_allclose(np.concatenate([made.scaling.stacked(c) for c in CLIPS]), expected, atol=1e-4)


def test_labels_meet_a_stream_of_half_their_rate():
    same = examples([20, 1, 6]).draw(np.arange(27), 0, RNG)
    assert_allclose(examples([40, 2, 12]).draw(np.arange(54), 0, RNG), np.repeat(same, 2, axis=0))
