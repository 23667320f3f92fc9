import numpy as np
import pytest

from qbe_py.errors import InputError
from qbe_py.tokenizers.excerpt import Phone
from qbe_py.tokenizers.mlp import Mlp
from support.excerpts import excerpt
from support.phonetic import CLASSES, language, spoken


@pytest.fixture
def labels(tmp_path):
    return Mlp(**language(tmp_path)).labels


def test_frames_take_the_label_that_covers_them(labels):
    #  frame  0 1 2 3 4 5 6 7
    #  label  i i . ai a a a a   (i and a run past the excerpt)
    phones = [Phone(-0.05, 0.02, "i"), Phone(0.03, 0.04, "ai"), Phone(0.04, 0.2, "a")]
    found = labels([excerpt(streams={"": np.zeros((8, 1))}, phones=phones)] * 2)
    assert found.classes.tolist() == [1, 1, -1, -1, 2, 2, 2, 2] * 2
    assert found.counts.tolist() == [0, 4, 8, 0, 0]


def test_unknown_labels_are_named_with_a_place(labels):
    with pytest.raises(InputError, match=r"phones\.yaml.*'x', found in r1 at 5\.12 s \(also 'z'\)"):
        labels([spoken(["a", "x", "z"], name="r1", start=5.0)])


@pytest.mark.parametrize("excerpts", [[], [spoken(["a", "ai"])]])
def test_training_needs_two_classes(labels, excerpts):
    with pytest.raises(InputError, match="at least two"):
        labels(excerpts)


@pytest.mark.parametrize(
    ("speakers", "names", "held_excerpts"),
    [("aabbccddee", "0123456789", 2), ([""] * 10, "0011223344", 2), ("aaaaa", "01234", 1)],
)
def test_whole_speakers_or_else_recordings_are_held_out(labels, speakers, names, held_excerpts):
    pairs = zip(speakers, names, strict=True)
    found = labels([spoken(CLASSES, speaker=speaker, name=name) for speaker, name in pairs])
    held = found.held_out(found.rows(range(5)), np.random.default_rng(0))
    groups = held.reshape(5, -1)
    assert sorted(groups.mean(axis=1)) == [0, 0, 0, 0, 1]
    assert held.sum() == held_excerpts * found.lengths[0]


def test_the_end_of_a_lone_recording_is_held_out(labels):
    found = labels([spoken(CLASSES)])
    held = found.held_out(found.rows(range(5)), np.random.default_rng(0))
    assert held.tolist() == [False] * 48 + [True] * 12
