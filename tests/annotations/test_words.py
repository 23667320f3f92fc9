import pytest

from qbe_py.annotations.words import comparable_words, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("The dog, (a big one) barked...twice!", "The dog a big one barked twice"),
        ("¿Qué? «Oui» — „ja“; ¡no!", "Qué Oui ja no"),
        ("ng'ombe ta' 'aha l’eau", "ng'ombe ta' 'aha l’eau"),
        ("He said 'dog' and ‘a cat’.", "He said dog and a cat"),
        ("well-known -ka ma- - yes--no", "well-known -ka ma- yes no"),
        ("dog(s), 3SG.POSS 1,5 a,b", "dog(s) 3SG.POSS 1,5 a b"),
        ("!Xóõ ?ata ǂhoan", "!Xóõ ?ata ǂhoan"),
        ("犬、猫。 कुत्ता। كلب؟", "犬 猫 कुत्ता كلب"),
        ("ŋɔ́. baː,", "ŋɔ́ baː"),
    ],
)
def test_words_lose_punctuation_and_keep_their_own_marks(text, words):
    assert split_words(text) == words.split()


def test_apostrophes_and_hyphens_compare_equal_however_they_were_typed():
    assert comparable_words("ng’ombe ngʼombe a‐b") == ["ng'ombe", "ng'ombe", "a-b"]
    assert comparable_words("?") == ["?"]
