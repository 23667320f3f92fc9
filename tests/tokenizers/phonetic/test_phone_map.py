import pytest

from qbe_py.errors import InputError
from qbe_py.tokenizers.mlp import Mlp
from qbe_py.tokenizers.phonetic.phone_map import IGNORED, read_phone_map

TIMIT = (
    "b d g p t k dx q bcl dcl gcl pcl tcl kcl jh ch s sh z zh f th v dh m n ng em en eng nx l r w "
    "y hh hv el iy ih eh ey ae aa aw ay ah ao oy ow uh uw ux er ax ix axr ax-h pau epi h#"
)
ENGLISH, CLASSES = Mlp().phones(), Mlp().coding_tree().classes


def map_of(folder, text):
    (folder / "phones.yaml").write_text(text, encoding="utf-8")
    return read_phone_map(folder / "phones.yaml", ["a", "b"])


def test_timits_61_labels_fill_the_36_classes():
    numbers = {label: ENGLISH.number(label) for label in TIMIT.split()}
    assert len(numbers) == 61
    assert set(numbers.values()) == {IGNORED, *range(36)}
    ignored = {label for label, number in numbers.items() if number == IGNORED}
    assert ignored == {"aw", "ay", "ey", "ow", "oy", "ch", "jh", "q"}


@pytest.mark.parametrize(
    ("label", "name"),
    [("AH0", "ah"), ("Er1", "er"), ("IY2_E", "iy"), ("N_B", "n"), ("SIL", "sil"), ("H#", "sil")],
)
def test_arpabet_is_read_as_aligners_write_it(label, name):
    assert CLASSES[ENGLISH.number(label)] == name


def test_unknown_labels_are_not_guessed():
    assert [ENGLISH.number(label) for label in ("ah7", "xx", "1")] == [None] * 3


def test_case_matters_only_in_a_map_that_uses_both(tmp_path):
    sampa = map_of(tmp_path, "classes: {a: [s, z], b: S}")
    assert [sampa.number(label) for label in "sSZ"] == [0, 1, None]
    assert map_of(tmp_path, "classes: {a: S, b: Z}").number("z") == 1


def test_a_listed_digit_is_kept_and_accents_match_however_composed(tmp_path):
    tones = map_of(tmp_path, "classes: {a: [a, e\u0301], b: [a1, õ]}")
    assert [tones.number(label) for label in ("a2", "a1", "é", "o\u0303")] == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("classes:\n  c: x", "line 2: the coding tree has no class 'c'"),
        ("classes:\n  a: x\nignore: [x]", "line 3: the label 'x' is listed in two places"),
        ("classes:\n  a: x, y", "line 2: write the labels 'x, y' as a list"),
        ("a: x", "line 1: expected `classes` or `ignore`"),
    ],
)
def test_a_bad_map_is_named_with_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"phones\.yaml, {message}"):
        map_of(tmp_path, text)
