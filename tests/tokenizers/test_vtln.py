import numpy as np
import pytest

from qbe_py.tokenizers.mfcc import Mfcc
from qbe_py.tokenizers.mixture import Mixture
from qbe_py.tokenizers.vtln import WARPS, Vtln, best_warp
from support.excerpts import excerpt
from support.vowels import whispered

ARCHIVE = [excerpt(whispered(seed, 6), 8000) for seed in range(10)]


@pytest.fixture(scope="module")
def model():
    return Vtln().fit(ARCHIVE, 1)


def warp(model, samples):
    frames = Vtln().scored_frames(Vtln().spectra(excerpt(samples, 8000)))
    return WARPS[best_warp(Mixture.from_arrays(model), frames)]


@pytest.mark.parametrize("scale", [0.89, 1, 1.14])
def test_the_warp_undoes_a_vocal_tract(model, scale):
    assert warp(model, whispered(50, 10, scale)) == pytest.approx(1 / scale, abs=0.03)


def test_very_short_clips_are_not_warped(model):
    rng = np.random.default_rng(0)
    clips = [whispered(seed, 0.1, 1.25)[:length] for seed, length in enumerate(range(40, 800, 40))]
    clips += [rng.normal(0, 0.1, 800), np.zeros(800)]
    assert all(warp(model, clip) == 1 for clip in clips)


def test_two_voices_come_closer(model):
    def gap(encode):
        low, high = (encode(excerpt(whispered(50, 8, scale), 8000)) for scale in (0.89, 1.14))
        return np.square(low - high)[:, :13].mean()

    assert gap(Vtln().encoder(model)) < gap(Mfcc().encoder(Mfcc().fit(ARCHIVE, 1))) / 2
