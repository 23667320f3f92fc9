import numpy as np
import pytest
from scipy.special import softmax
from sklearn.decomposition import PCA

from qbe_py.errors import InputError
from qbe_py.tokenizers.tandem import Tandem
from support.excerpts import excerpt
from support.vowels import clustered, purity


def posteriors(seed):
    frames, labels = clustered(seed, 600, dimensions=12)
    return softmax(frames / 4, axis=1), labels


CLIPS = [excerpt(streams={"x": posteriors(seed)[0]}) for seed in range(4)]


def test_axes_are_the_principal_components_of_the_logs():
    axes = Tandem(input="x", dimensions=3, components=2).fit(CLIPS, 2)["axes"]
    peer = PCA(3).fit(np.log(np.vstack([clip.stream("x") for clip in CLIPS])))
    np.testing.assert_allclose(abs(peer.components_ @ axes), np.eye(3), atol=1e-3)


@pytest.mark.parametrize("normalise", ["archive", "utterance", "none"])
def test_components_follow_the_phones(normalise):
    tandem = Tandem(input="x", dimensions=5, components=16, normalise=normalise)
    frames, labels = posteriors(9)
    result = tandem.encoder(tandem.fit(CLIPS, 1))(excerpt(streams={"x": frames}))
    assert (result.shape, result.dtype) == ((600, 16), np.float32)
    assert purity(result.argmax(axis=1), labels) > 0.99


def test_few_classes_and_exact_zeros():
    clip = excerpt(streams={"x": np.eye(3, dtype=np.float32)[np.arange(90) % 2]})
    result = Tandem(input="x").encoder(Tandem(input="x").fit([clip], 1))(clip)
    assert result[0] @ result[2] > 100 * result[0] @ result[1]


def test_features_are_refused():
    with pytest.raises(InputError, match="'x' has negative values"):
        Tandem(input="x").fit([excerpt(streams={"x": clustered(0, 50)[0]})], 1)
