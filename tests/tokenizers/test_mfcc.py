import numpy as np
import pytest
import soxr

from qbe_py.tokenizers.excerpt import frame_count
from qbe_py.tokenizers.mfcc import Mfcc
from qbe_py.tokenizers.vtln import Vtln
from support.excerpts import excerpt
from support.vowels import whispered

WORD = whispered(99, 0.5, rate=16000)


def trained(tokenizer):
    archive = [excerpt(whispered(seed, 2, rate=16000)) for seed in range(4)]
    return tokenizer.encoder(tokenizer.fit(archive, 1))


@pytest.fixture(scope="module", params=[Mfcc, Vtln])
def encode(request):
    return trained(request.param())


@pytest.mark.parametrize("length", [0, 1, 5, 199, 4000])
@pytest.mark.parametrize("value", [0, 0.5])
def test_tiny_and_silent_clips_give_finite_frames(encode, length, value):
    frames = encode(excerpt(np.full(length, value), 8000))
    assert frames.shape == (frame_count(length / 8000, 100), 39)
    assert frames.dtype == np.float32
    assert np.isfinite(frames).all()


def test_a_narrowband_query_matches_its_wideband_original(encode):
    narrow = excerpt(soxr.resample(WORD, 16000, 8000), 8000)
    np.testing.assert_allclose(encode(narrow), encode(excerpt(WORD)), atol=1e-2)


def test_gain_does_not_matter(encode):
    np.testing.assert_allclose(encode(excerpt(WORD / 10)), encode(excerpt(WORD)), atol=1e-2)


def test_silence_around_a_word_does_not_shift_it(encode):
    padded = encode(excerpt(np.pad(WORD, 16000)))
    assert abs(padded[106:144] - encode(excerpt(WORD))[6:44]).mean() < 0.15


@pytest.mark.parametrize("normalise", ["archive", "utterance", "none"])
def test_settings(normalise):
    tokenizer = Mfcc(sample_rate=16000, frame_ms=20, deltas=0, normalise=normalise)
    frames = trained(tokenizer)(excerpt(WORD))
    assert frames.shape == (50, 13)
    assert np.allclose(frames.std(axis=0), 1, atol=1e-3) == (normalise == "utterance")
    assert (frames[:, 0].mean() > 50) == (normalise == "none")


@pytest.mark.parametrize("tokenizer", [Mfcc(), Vtln()])
def test_training_on_silence_gives_finite_frames(tokenizer):
    model = tokenizer.fit([excerpt(np.zeros(16000)), excerpt(np.zeros(3))], 1)
    assert np.isfinite(tokenizer.encoder(model)(excerpt(WORD))).all()
