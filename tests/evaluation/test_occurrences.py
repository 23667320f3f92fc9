import polars as pl

from qbe_py.annotations.labels import LABELS
from qbe_py.evaluation.occurrences import find_occurrences


def found(words, term):
    return find_occurrences(pl.DataFrame(words, LABELS, orient="row"), [term]).drop("query").rows()


def test_words_of_a_term_follow_within_half_a_second():
    # new york    new . . york    new uh york    new | york (another channel)
    words = [
        ("a", 1, 1.6, 2.0, "York"),
        ("a", 1, 0.7, 1.1, "new"),
        ("a", 1, 5.0, 5.4, "new"),
        ("a", 1, 5.91, 6.3, "york"),
        ("a", 1, 8.0, 8.1, "new"),
        ("a", 1, 8.1, 8.2, "uh"),
        ("a", 1, 8.2, 8.3, "york"),
        ("a", 1, 9.0, 9.1, "new"),
        ("a", 2, 9.1, 9.2, "york"),
    ]
    assert found(words, "NEW  york") == [("a", 1, 0.7, 2.0)]


def test_a_sentence_lends_its_span_and_accents_match_in_any_form():
    words = [("a", 1, 1.0, 3.0, "un cafe\u0301 noir"), ("b", 1, 0.0, 1.0, "cafe")]
    assert found(words, "Café") == found(words, "café noir") == [("a", 1, 1.0, 3.0)]


def test_punctuation_is_no_part_of_a_word_in_a_sentence():
    words = [("a", 1, 1.0, 3.0, "“Dog, ng’ombe.”"), ("b", 1, 0.0, 1.0, "dog's")]
    assert found(words, "dog") == found(words, "dog ng'ombe!") == [("a", 1, 1.0, 3.0)]


def test_no_words():
    assert found([], "word") == []
