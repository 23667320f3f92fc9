import numpy as np

from qbe_py.tokenizers.gmm import Gmm
from support.excerpts import excerpt
from support.vowels import clustered, purity


def test_components_follow_clusters_and_temperature_softens_them():
    clips = [excerpt(streams={"x": clustered(seed, 500)[0]}) for seed in range(4)]
    model = Gmm(input="x", components=16).fit(clips, 2)
    frames, labels = clustered(9, 300)
    sharp, soft = (
        Gmm(input="x", temperature=temperature).encoder(model)(excerpt(streams={"x": frames}))
        for temperature in (1, 4)
    )
    assert (sharp.shape, sharp.dtype) == ((300, 16), np.float32)
    assert purity(sharp.argmax(axis=1), labels) == 1
    assert soft.max(axis=1).mean() < sharp.max(axis=1).mean()
