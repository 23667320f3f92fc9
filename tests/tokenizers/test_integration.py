import numpy as np
import pytest
from numpy.testing import assert_allclose

from qbe_py.errors import InputError
from qbe_py.tokenizers.integration import Integration, integrated
from support.excerpts import excerpt
from support.phonetic import TREE, language

# silence 0.2, high 0.6, low 0.5, back 0.25: Table 1 has p1 = 0.3, p2 = p3 = 0.2 and p4 = 0.3.
OUTPUTS = [0.2, 0.6, 0.5, 0.25]
PRIORS = [0.5, 0.05, 0.15, 0.1, 0.2]


def encoded(folder, priors=PRIORS, outputs=OUTPUTS, temperature=1, **settings):
    tokenizer = Integration(tree=language(folder)["tree"], temperature=temperature, **settings)
    stream = np.array([[*outputs, *priors, tokenizer.coding_tree().fingerprint()]], np.float32)
    return tokenizer.encoder({})(excerpt(streams={"svm": stream}))[0]


@pytest.mark.parametrize(
    ("way", "node"),
    [
        ("random", [0.3, 0.2, 0.2]),
        ("equiprobable", [0.4, 0.3, 0.3]),
        ("priors", [0.33, 0.29, 0.38]),
    ],
)
def test_equation_3_and_table_1(tmp_path, way, node):
    paths = np.array([0.2, 0.8 * node[0], 0.8 * node[1], 0.2 * node[2], 0.6 * node[2]])
    assert_allclose(encoded(tmp_path, redistribution=way), paths / paths.sum(), rtol=1e-5)


def test_a_pruned_branch_gives_its_share_to_the_others(tmp_path):
    found = encoded(tmp_path, priors=[0.6, 0.1, 0.3, 0, 0])
    assert_allclose(found, [0.2, 0.8 * (0.3 + 0.5 / 4), 0.8 * (0.2 + 0.5 * 3 / 4)], rtol=1e-5)


def test_a_temperature_takes_roots(tmp_path):
    roots = np.sqrt(encoded(tmp_path))
    assert_allclose(encoded(tmp_path, temperature=2), roots / roots.sum(), rtol=1e-5)


@pytest.mark.parametrize("way", ["equiprobable", "priors"])
def test_redistribution_alone_makes_a_distribution(way):
    rng = np.random.default_rng(0)
    for _ in range(20):
        priors = rng.random(36) * (rng.random(36) < 0.6)
        found = integrated(Integration().coding_tree(), rng.random((4, 35)), priors, way)
        assert found.shape == (4, np.count_nonzero(priors))
        assert_allclose(found.sum(axis=1), 1)


def test_the_outputs_of_another_tree_are_refused(tmp_path):
    theirs = Integration(tree=language(tmp_path)["tree"]).coding_tree()
    same_size = np.array([[*OUTPUTS, *PRIORS, theirs.fingerprint()]], np.float32)
    ours = language(tmp_path, TREE.replace("+back: o\n    -back: e", "-back: o\n    +back: e"))
    for stream in (same_size, np.zeros((1, 13), np.float32)):
        with pytest.raises(InputError, match="'svm' was not made by SVMs for"):
            Integration(tree=ours["tree"]).encoder({})(excerpt(streams={"svm": stream}))
