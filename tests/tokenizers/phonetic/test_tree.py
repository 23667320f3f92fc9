import re
from pathlib import Path

import pytest

from qbe_py.errors import InputError
from qbe_py.tokenizers.phonetic.settings import ENGLISH_TREE
from qbe_py.tokenizers.phonetic.tree import read_tree
from support.phonetic import TREE

ENGLISH = read_tree(ENGLISH_TREE)


def tree_of(folder, text, encoding="utf-8"):
    (folder / "tree.yaml").write_text(text, encoding=encoding)
    return read_tree(folder / "tree.yaml")


def sides(tree):
    return {
        name: tuple({tree.classes[number] for number in side} for side in both)
        for name, *both in tree.classifiers
    }


def test_the_english_tree_is_as_the_paper_describes():
    assert (len(ENGLISH.classes), len(ENGLISH.classifiers)) == (36, 35)
    assert {len(node.branches) for node in ENGLISH.nodes} == {2, 3}
    found = sides(ENGLISH)
    assert found["23-anterior"] == ({"s", "z"}, {"sh", "zh"})
    assert found["11-high"] == ({"iy", "ih"}, {"aa", "ae", "ah", "eh"})
    assert found["12-low"] == ({"aa", "ae"}, {"iy", "ih", "ah", "eh"})
    assert found["31-vnv"] == ({"b"}, {"p"})
    assert found["34-h-sound"] == ({"hh"}, {"w", "y"})


def test_the_manual_draws_the_english_tree(tmp_path):
    page = (Path(__file__).parents[3] / "docs/saxena2015.md").read_text(encoding="utf-8")
    drawing = re.search(r"```text\n(.*?)```", page, re.DOTALL)[1]
    outline = re.sub("[│├└─]", " ", drawing).replace("]", ":").replace("[", "")
    drawn = tree_of(tmp_path, outline)
    assert (drawn.classes, drawn.classifiers) == (ENGLISH.classes, ENGLISH.classifiers)


def test_a_classifier_sees_only_the_classes_under_its_node(tmp_path):
    assert sides(tree_of(tmp_path, TREE)) == {
        "01-silence": ({"sil"}, {"i", "a", "o", "e"}),
        "02-high": ({"i"}, {"a", "o", "e"}),
        "03-low": ({"a"}, {"i", "o", "e"}),
        "04-back": ({"o"}, {"e"}),
    }


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TREE.replace("\n", "\r\n\r\n"),
        TREE.replace("-", "−"),
        TREE.replace(" ", "\N{NO-BREAK SPACE}"),
        TREE.replace("-high +low", "+Low, -HIGH"),
        TREE.replace("+back: o\n    -back: e", "{+back: o, -back: e}"),
    ],
)
def test_other_spellings_give_the_same_tree(tmp_path, text):
    assert tree_of(tmp_path, text) == tree_of(tmp_path, TREE)


def test_classes_stay_text_and_part_names_are_safe_for_files(tmp_path):
    tree = tree_of(tmp_path, "+nasalisé/../x: no\n-nasalisé/../x: 3\n")
    assert tree.classes == ["no", "3"]
    assert tree.classifiers[0].name == "01-nasalis-x"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("just words", "line 1: expected indented lines"),
        ("+a: x\n-a: [y, z]", "line 2: expected indented lines"),
        ("+a: x\n-a:", "line 2: expected a name"),
        ("+a: x\n-a: x", "line 2: the class 'x' is at two places"),
        ("+a: x\n+a: y", r"line 2: the branch '\+a' appears twice"),
        ("+a: x\n-b: y", "line 2: '-b' must name the same features"),
        ("+a: x\na: y", "line 2: 'a' is not a branch"),
        ("+a -a: x\n-a: y", "line 1: .* is not a branch"),
        ("+a: x", r"this one has 1 \(a\) and 1"),
        ("+a +b: w\n+a -b: x\n-a +b: y\n-a -b: z", r"this one has 2 \(a, b\) and 4"),
        ("+a: x\n\t-a: y", "line 2: not valid YAML"),
        ("&top\n+a: *top\n-a: y", "levels deep"),
    ],
)
def test_a_bad_tree_is_named_with_its_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=rf"tree\.yaml.*{message}"):
        tree_of(tmp_path, text)


def test_an_unreadable_tree_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.yaml: No such file"):
        read_tree(tmp_path / "gone.yaml")
    with pytest.raises(InputError, match="save it as UTF-8"):
        tree_of(tmp_path, TREE, "utf-16")
