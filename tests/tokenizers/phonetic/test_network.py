import numpy as np
from numpy.testing import assert_allclose

from qbe_py.tokenizers.phonetic.network import Network


def test_the_gradient_is_that_of_the_cross_entropy():
    rng = np.random.default_rng(0)
    network = Network(rng.normal(size=(4, 5)), rng.normal(size=(6, 3)))
    frames, classes = rng.normal(size=(7, 3)), rng.integers(3, size=7)

    def loss():
        return -np.log(network.forward(frames)[1][np.arange(7), classes]).sum()

    for layer, gradient in zip(network, network.gradient(frames, classes), strict=True):
        for index in np.ndindex(layer.shape):
            before = loss()
            layer[index] += 1e-7
            assert_allclose((loss() - before) / 1e-7, gradient[index], atol=1e-3)
