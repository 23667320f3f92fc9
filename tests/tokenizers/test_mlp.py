import dataclasses

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from qbe_py.tokenizers.mlp import PATIENCE, Mlp
from support.phonetic import corpus, language, middles, spoken


def test_it_tells_apart_the_classes_that_the_corpus_has(tmp_path):
    mlp = Mlp(**language(tmp_path), units=32, epochs=2)
    model = mlp.fit(corpus(["sil", "a", "ai", "e"]), 1)
    found = mlp.encoder(model)(spoken(["e", "sil", "a"], seed=99))
    assert model["classes"].tolist() == ["sil", "a", "e"]
    assert (found.shape, found.dtype) == ((36, 3), np.float32)
    assert middles(found).argmax(axis=1).tolist() == [2, 0, 1]
    assert_allclose(found.sum(axis=1), 1, rtol=1e-5)


def test_it_stops_when_the_held_out_loss_rises(tmp_path):
    # The two speakers give the same sounds opposite labels.
    first = spoken("ae" * 10, speaker="first")
    second = dataclasses.replace(spoken("ea" * 10, speaker="second"), stream=first.stream)
    model = Mlp(**language(tmp_path), units=16, epochs=50).fit([first, second], 1)
    assert len(model["held_out_losses"]) == 1 + PATIENCE


def test_in_the_end_it_learns_from_the_held_out_speaker_too(tmp_path):
    mlp = Mlp(**language(tmp_path), units=16, epochs=1)
    model = mlp.fit([spoken([label, "sil"] * 10, speaker=label) for label in "ae"], 1)
    assert middles(mlp.encoder(model)(spoken("ae", seed=99))).argmax(axis=1).tolist() == [1, 2]


def test_the_model_does_not_depend_on_the_threads(tmp_path):
    mlp = Mlp(**language(tmp_path), units=8, epochs=1)
    one, two = (mlp.fit(corpus(), threads) for threads in (1, 2))
    for key in one:
        assert_array_equal(one[key], two[key])
