import pytest

from qbe_py.annotations.labels import LABELS, fold
from qbe_py.corpora.labelling import read_labelling
from qbe_py.errors import InputError
from support.layouts import write_grid, write_text

WORDS = [("talk", 1, 0.1, 0.3, "ŋá"), ("talk", 1, 0.5, 1.0, "two")]


def read_labels(path, tier=None):
    return read_labelling(path, tier).table.select(LABELS.names())


def test_fold_ignores_case_composition_and_spacing_but_not_tone():
    assert fold(" STRASSE  Cafe\u0301") == fold("straße café")
    assert fold("ngá") != fold("nga")


def test_ctm(tmp_path):
    lines = "\ufeff;; a comment", "talk A 0.1 0.2 ŋa\u0301 0.9", "", " talk\t1\t0,5\t0,5\ttwo\r"
    assert read_labels(write_text(tmp_path / "w.CTM", *lines)).rows() == WORDS


@pytest.mark.parametrize(
    ("suffix", "line", "cause"),
    [
        ("ctm", "talk 0.1 0.2 one", "too few fields"),
        ("ctm", "talk 1 x 0.2 one", "start 'x'"),
        ("ctm", "talk 1 0 nan one", "duration 'nan'"),
        ("ctm", "talk 1 0 -1 one", "a negative time"),
        ("ctm", "talk left 0 1 one", "channel 'left'"),
        ("ctm", "talk 1 0 1 ice cream", "'cream' follows"),
        ("rttm", "LEXME talk 1 0 1 one", "'LEXME' is not"),
        ("rttm", "LEXEME talk 1 0 1", "too few fields"),
    ],
)
def test_a_malformed_line_is_named(tmp_path, suffix, line, cause):
    with pytest.raises(InputError, match=f"w.{suffix}, line 2: {cause}"):
        read_labels(write_text(tmp_path / f"w.{suffix}", "", line))


def test_choice_of_tier(tmp_path):
    one, two = [(0, 1, "one")], [(1, 2, "two")]
    path = write_grid(tmp_path / "t.TextGrid", **{"B - words": two, "Words@A": one, "phones": two})
    assert sorted(read_labels(path)["label"]) == ["one", "two"]
    assert read_labels(path, "PH*")["label"].to_list() == ["two"]
    with pytest.raises(InputError, match=r"no interval tier 'gloss'.*'phones'"):
        read_labels(path, "gloss")
    with pytest.raises(InputError, match="say which tier to read: 'a', 'b'"):
        read_labels(write_grid(path, a=one, b=two))


def test_folder_names_recordings_with_their_subfolder(tmp_path):
    write_grid(tmp_path / "day1" / "a.b.textgrid", words=[(0, 1, "one")])
    write_text(tmp_path / "day1" / "._a.b.textgrid", "junk")
    assert read_labels(tmp_path).rows() == [("day1/a.b", 1, 0, 1, "one")]
    write_text(tmp_path / "w.ctm", "a 1 0 1 one")
    with pytest.raises(InputError, match="same words twice"):
        read_labels(tmp_path)
