import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from qbe_py.tokenizers.mixture import Mixture, train_mixture
from support.vowels import clustered


@given(st.integers(1, 40), st.integers(1, 9), st.integers(1, 30), st.sampled_from([1, 2.5]))
def test_scores_match_plain_densities(components, dimensions, count, temperature):
    rng = np.random.default_rng(count)
    weights = rng.dirichlet(np.ones(components))
    means = rng.normal(size=(components, dimensions))
    variances = rng.uniform(0.1, 2, means.shape)
    frames = rng.normal(500, 2, (count, dimensions)).astype(np.float32)
    mixture = Mixture(weights, means, variances, np.full(dimensions, 500, np.float32))
    centred = frames - 500
    joint = np.log(weights) + norm.logpdf(centred[:, None], means, variances**0.5).sum(axis=2)
    expected = softmax(joint / temperature, axis=1)
    np.testing.assert_allclose(mixture.posteriors(frames, temperature), expected, atol=1e-4)
    np.testing.assert_allclose(mixture.log_likelihoods(frames), logsumexp(joint, 1), atol=1e-3)
    sums = softmax(joint, axis=1).T @ np.hstack([np.ones((count, 1)), centred, centred**2])
    np.testing.assert_allclose(mixture.statistics(frames), sums, atol=1e-2)


def test_likelihood_reaches_scikit_learns():
    frames = np.tanh(clustered(1, 12000, clusters=40, dimensions=8)[0] / 30)
    frames += np.random.default_rng(0).normal(0, 0.08, frames.shape).astype(np.float32)
    peer = GaussianMixture(48, covariance_type="diag", random_state=0).fit(frames)
    assert train_mixture(frames, 48).log_likelihoods(frames).mean() > peer.score(frames) - 0.1


def test_the_seed_decides_and_threads_do_not():
    frames, _ = clustered(1, 9000)
    means = train_mixture(frames, 12, seed=3).means
    np.testing.assert_array_equal(train_mixture(frames, 12, seed=3, threads=3).means, means)
    assert not np.array_equal(train_mixture(frames, 12, seed=4).means, means)


@pytest.mark.parametrize(("count", "components"), [(1, 1), (19, 1), (100, 5), (2000, 100)])
@pytest.mark.parametrize("spread", [0, 1])
def test_scarce_or_constant_frames_shrink_the_mixture(count, components, spread):
    frames = np.random.default_rng(0).normal(1000, spread, (count, 3)).astype(np.float32)
    posteriors = train_mixture(frames, 1024).posteriors(np.vstack([frames, -frames]))
    assert posteriors.shape == (2 * count, components)
    np.testing.assert_allclose(posteriors.sum(axis=1), 1, rtol=1e-5)
