import dataclasses

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from qbe_py.errors import InputError
from qbe_py.tokenizers.integration import Integration
from qbe_py.tokenizers.svm import Svm, stratified
from support.excerpts import excerpt
from support.phonetic import CLASSES, TREE, corpus, fitted_parts, language, middles, spoken

SMALL = {"frames": 400, "block_frames": 200, "costs": (4.0,), "gammas": (0.5, 1.0)}


def posteriors(svm, training, labels):
    stream = svm.encoder(fitted_parts(svm, training))(spoken(labels, seed=99))
    assert stream.dtype == np.float32
    return middles(Integration(tree=svm.tree).encoder({})(excerpt(streams={"svm": stream})))


def test_it_tells_the_classes_of_a_new_speaker_apart(tmp_path):
    found = posteriors(Svm(**language(tmp_path), **SMALL), corpus([*CLASSES, "ai"]), CLASSES)
    assert found.argmax(axis=1).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("labels", [["sil", "a", "e"], ["i", "a"], ["o", "e"]])
def test_classes_that_the_corpus_lacks_are_pruned(tmp_path, labels):
    found = posteriors(Svm(**language(tmp_path), **SMALL), corpus(labels), labels)
    assert found.shape == (len(labels), len(labels))
    assert found.argmax(axis=1).tolist() == list(range(len(labels)))


def test_a_pruned_part_reads_no_speech(tmp_path):
    unreadable = [dataclasses.replace(each, stream=None) for each in corpus(["a", "e"])]
    assert "vectors" not in Svm(**language(tmp_path)).fit(unreadable, 1, "04-back")


def test_a_tree_that_changed_after_training_is_refused(tmp_path):
    svm = Svm(**language(tmp_path), **SMALL)
    model = fitted_parts(svm, corpus(["a", "e"]))
    language(tmp_path, TREE.replace("+back: o\n    -back: e", "-back: o\n    +back: e"))
    with pytest.raises(InputError, match="trained on another tree"):
        svm.encoder(model)


def test_the_priors_count_all_frames_whatever_the_cap(tmp_path):
    svm = Svm(**language(tmp_path), frames=50)
    stream = svm.encoder(fitted_parts(svm, corpus(["sil", "sil", "sil", "a"])))(spoken(["a"]))
    assert_allclose(stream[0, 4:9], [0.75, 0, 0.25, 0, 0])


def test_the_grid_search_passes_over_a_kernel_that_only_memorises(tmp_path):
    svm = Svm(**language(tmp_path), **SMALL | {"gammas": (300.0, 1.0, 200.0)})
    model = svm.fit(corpus(), 1, "02-high")
    assert model["gamma"] * model["vectors"].var(axis=0).sum() < 2


def test_a_phone_heard_once_still_trains(tmp_path):
    training = [*corpus(["o"]), spoken(["o", "e", "o"], name="rare", speaker="rare")]
    assert posteriors(Svm(**language(tmp_path), **SMALL), training, "oe")[0].argmax() == 0


def test_training_repeats_exactly(tmp_path):
    svm = Svm(**language(tmp_path), **SMALL)
    first, second = (svm.fit(corpus(), threads, "03-low") for threads in (1, 2))
    for key in first:
        assert_array_equal(first[key], second[key])


@given(st.integers(1, 300), st.integers(1, 300), st.integers(1, 700), st.integers(10, 200))
def test_blocks_keep_the_cap_and_the_priors(ones, zeros, cap, block):
    rng = np.random.default_rng(0)
    positive = rng.permutation(np.arange(ones + zeros) < ones)
    blocks = stratified(positive, cap, block, rng)
    assert abs(sum(map(len, blocks)) - min(cap, ones + zeros)) <= len(blocks) + 1
    for rows in blocks:
        assert 0 < positive[rows].sum() < len(rows) <= block + 2
        assert abs(positive[rows].sum() - positive.mean() * len(rows)) <= 1.5
        assert len(set(rows)) == len(rows)


def test_paths_are_taken_from_the_data_root_and_checked_at_once(tmp_path):
    language(tmp_path)
    svm = Svm(tree="tree.yaml", phone_map="phones.yaml").resolved(tmp_path)
    assert svm.files() == [tmp_path / "tree.yaml", tmp_path / "phones.yaml"]
    assert len(Svm().resolved(tmp_path).parts()) == 35
    with pytest.raises(InputError, match="the coding tree has no class 'vcl'"):
        Svm(tree="tree.yaml").resolved(tmp_path).files()
