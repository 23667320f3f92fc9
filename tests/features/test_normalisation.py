import numpy as np

from qbe_py.features.normalisation import loud_frames, moments, normalised

FRAMES = np.random.default_rng(0).normal(100, 3, (150, 4)).astype(np.float32)


def test_moments_span_all_clips():
    expected = [FRAMES.mean(axis=0), FRAMES.std(axis=0)]
    np.testing.assert_allclose(moments([FRAMES[:7], FRAMES[7:]]), expected, rtol=1e-5)


def test_utterance_normalisation_ignores_the_archive():
    result = normalised(FRAMES, "utterance", moments([FRAMES * 9]))
    np.testing.assert_allclose(moments([result]), [[0] * 4, [1] * 4], atol=1e-4)


def test_a_longer_clip_loses_more_of_its_own_mean():
    archive = np.array([[10], [2]], np.float32)
    for count, left in [(50, 1), (450, 0.2)]:
        frames = np.full((count, 1), 14, np.float32)
        np.testing.assert_allclose(normalised(frames, "archive", archive), left, rtol=1e-5)


def test_pauses_and_a_click_do_not_change_what_is_speech():
    levels = np.array([3.0] * 60 + [12, 15] * 20 + [30])
    assert loud_frames(levels).tolist() == [False] * 60 + [True] * 41
