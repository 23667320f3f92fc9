from dataclasses import replace

import numpy as np
import pytest

from qbe_py.tokenizers.adapt import Adapt
from qbe_py.tokenizers.adapt.discriminant import Scatter, discriminant
from qbe_py.tokenizers.adapt.perturbation import random_cut
from qbe_py.tokenizers.adapt.running_mean import running_mean
from qbe_py.tokenizers.hubness import Hubness
from support.excerpts import excerpt

RATE = 8000


def toy_encoder(samples, rate=RATE, noise=0.0):
    """Dimension 0 follows the audio's loudness. Dimension 1 is larger, and tells nothing of it."""
    count = max(1, len(samples) // 80)
    loudness = np.resize(samples, (count, 80)).std(axis=1)
    junk = np.random.default_rng(len(samples)).normal(0, 9, count)
    frames = np.c_[loudness, junk, np.random.default_rng(count).normal(size=count)]
    return excerpt(samples, rate, {"x": frames.astype(np.float32)}, variant=toy_encoder)


def speech(seconds, seed=0):
    rng = np.random.default_rng(seed)
    envelope = np.repeat(rng.uniform(0.1, 1, 5 * seconds), RATE // 5)
    return toy_encoder((envelope * rng.normal(size=len(envelope))).astype(np.float32))


def test_it_keeps_what_survives_cutting_and_drops_the_rest():
    tokenizer, excerpts = (
        Adapt(input="x", dimensions=1, cuts=100),
        [speech(20 + k, k) for k in range(4)],
    )
    model = tokenizer.fit(excerpts, 1)
    np.testing.assert_equal(model, tokenizer.fit(excerpts, 3))
    query = replace(speech(3, 9), is_query=True)
    assert (
        abs(np.corrcoef(tokenizer.encoder(model)(query)[:, 0], query.stream("x")[:, 0])[0, 1])
        > 0.95
    )


def test_the_running_mean_removes_a_change_of_channel():
    tokenizer, frames = Adapt(input="x", cuts=0), np.random.default_rng(0).normal(size=(3000, 3))
    model = tokenizer.fit([excerpt(streams={"x": frames})], 1)
    encode = tokenizer.encoder(model)
    shifted = frames + np.where(np.arange(3000) < 1500, 1, -1)[:, None]
    plain, moved = (encode(excerpt(streams={"x": x})) for x in (frames, shifted))
    left = np.abs(moved - plain)[np.r_[:1300, 1700:3000]]
    assert (left < 0.12 * np.abs(model["projection"].sum(axis=0))).all()


@pytest.mark.parametrize("samples", [np.zeros(RATE), np.ones(3), np.sin(np.arange(500.0))])
def test_next_to_no_audio_gives_finite_frames(samples):
    tokenizer, only = Adapt(input="x", context=1), toy_encoder(samples.astype(np.float32))
    frames = tokenizer.encoder(tokenizer.fit([only], 1))(only)
    assert frames.shape == (len(only.stream("x")), 9) and np.isfinite(frames).all()


def test_a_cut_says_where_its_samples_come_from():
    samples, rng = np.zeros(RATE, np.float32), np.random.default_rng(0)
    samples[4000] = 1
    cuts = [cut for _ in range(40) if (cut := random_cut(samples, RATE, rng)).samples.any()]
    assert len({cut.speed for cut in cuts}) > 10
    for cut in cuts:
        assert cut.start + np.abs(cut.samples).argmax() / RATE * cut.speed == pytest.approx(
            0.5, abs=1e-3
        )


def test_the_discriminant_equals_its_definition():
    rng, covariances = np.random.default_rng(0), []
    for _ in range(2):
        frames, scatter = rng.normal(size=(9000, 5)) @ rng.normal(size=(5, 5)) + 1, Scatter(5)
        for piece in np.array_split(frames.astype(np.float32), 70):
            scatter.add(piece)
        plain = np.cov(frames.T)
        covariances.append(0.9 * plain / np.trace(plain) * 5 + 0.1 * np.eye(5))
        np.testing.assert_allclose(scatter.covariance(0.1), covariances[-1], atol=1e-3)
    total, within = covariances
    ratios = np.sort(np.linalg.eigvals(np.linalg.solve(within, total)))[:-3:-1]
    directions = discriminant(total, within, 2, whitening=0.25)
    np.testing.assert_allclose(directions.T @ total @ directions, np.diag(ratios**0.5), atol=1e-3)


def test_frames_in_a_crowd_are_penalised():
    rng = np.random.default_rng(0)
    frames = rng.normal(size=(3000, 32)).astype(np.float32)
    frames[:600] += 3
    tokenizer, speech = Hubness(input="x"), excerpt(streams={"x": frames})
    penalties = tokenizer.encoder(tokenizer.fit([speech], 1))(speech)
    assert penalties[:600].min() > 0.2 > penalties[600:].max()
    assert penalties.mean() == pytest.approx(0, abs=0.02)


def test_the_running_mean_equals_its_definition():
    rng = np.random.default_rng(0)
    frames, counted = rng.normal(size=(30, 2)).astype(np.float32), rng.random(30) < 0.6
    for t, mean in enumerate(running_mean(frames, counted, width=8, prior=2)):
        first = min(max(t - 4, 0), 22)
        near = frames[first : first + 8][counted[first : first + 8]]
        np.testing.assert_allclose(mean, near.sum(axis=0) / (len(near) + 2), atol=1e-5)


def test_digital_silence_changes_neither_the_models_nor_the_speech_beside_it():
    speech = np.random.default_rng(0).normal(size=(300, 4)).astype(np.float32)
    frames = np.r_[speech, np.full((900, 4), 7, np.float32)]
    alone = excerpt(streams={"x": speech})
    padded = excerpt(streams={"x": frames}, silent=lambda count: np.arange(count) >= 300)
    hubness = Hubness(input="x")
    np.testing.assert_equal(hubness.fit([padded], 1), hubness.fit([alone], 1))
    adapt = Adapt(input="x", cuts=0, mean_seconds=20, skip_silence=True)
    model = adapt.fit([padded], 1)
    encode = adapt.encoder(model)
    np.testing.assert_allclose(model["origin"], speech.mean(0) @ model["projection"], atol=1e-5)
    np.testing.assert_allclose(encode(padded)[:300], encode(alone), atol=1e-4)


def test_progress_rises_in_small_steps():
    shares = []
    Adapt(input="x", cuts=300).fit_with_progress([speech(20), speech(21)], 2, "", shares.append)
    steps = np.diff([0, *shares])
    assert 0 < steps.min() < steps.max() < 0.1 and 0.7 < shares[-1] < 1
