import re

import numpy as np
import pytest

from qbe_py import InputError
from qbe_py.spelling import letters
from qbe_py.spelling.languages import find_language, languages
from qbe_py.spelling.pronunciation import Pronouncer
from qbe_py.spelling.respellings import Respellings
from qbe_py.synthesis.voice import Voice


def sounds(language, terms, respellings=None):
    readings = Pronouncer(language, respellings).read(terms).values()
    return [re.sub("[ˈˌ]", "", " ".join(word.ipa for word in own)) for own in readings]


def test_tone_marks_and_the_letters_of_practical_orthographies_are_read():
    wanted = {
        "mwána": "mwana",
        "mwa\u0301na": "mwana",
        "ɔbɛ́ŋgɛ̀": "obeŋɡe",
        "ωbεngε": "obeŋɡe",
        "ŋaʔi": "ŋɡai",
        "Ng’ombe": "ŋɡombe",
        "ta'": "ta",
        "ɗaɓa²": "daba",
        "maji, safi!": "maɟi safi",
        "ndz": "ndz",
    }
    assert sounds("sw", wanted) == list(wanted.values())


@pytest.mark.parametrize(
    ("language", "word", "ipa"),
    [("en", "Mrs", "mɪsɪz"), ("vi", "ba", "baː1"), ("ru", "вода", "vʌda"), ("el", "νερό", "nero")],
)
def test_a_voice_reads_its_own_language_by_its_rules(language, word, ipa):
    assert sounds(language, [word])[0][:3] == ipa[:3]


def test_ipa_needs_no_language():
    assert sounds(None, ["/ʃɔŋa/", "[tʰaːʔ mi]"]) == ["ʃɔŋa", "tʰaːʔ mi"]
    assert letters.phonemes("ˈt͡ʃɔ̃́ːŋ") == "[[tS|'O:|N]]"


def test_each_symbol_of_ipa_makes_a_sound():
    texts = ["[[a|a]]", *(f"[[a|{name}|a]]" for name in set(letters._PHONEMES.values()))]
    bare, *others = Voice(letters.IPA_VOICE).say(texts)
    assert [t for t, own in zip(texts[1:], others, strict=True) if len(own) <= len(bare)] == []


@pytest.mark.parametrize(
    ("language", "word", "advice"),
    [
        ("sw", "привет", "Try --language ru"),
        ("ru", "privet", "Try --language sw"),
        ("sw", "ma3", "If they mark tones"),
        ("ipa", "ж", "CYRILLIC SMALL LETTER ZHE"),
        (None, "dog", "--language must say"),
        ("sw", "?!", "no letters"),
        ("sw", "a" * 61, "the most is 60"),
        ("sw", "ma " * 31, "the most is 30"),
    ],
)
def test_what_would_be_spelled_out_or_skipped_is_refused(language, word, advice):
    with pytest.raises(InputError, match=advice):
        Pronouncer(language).ipa(word)


def test_a_language_is_found_by_code_or_name():
    given = ["SW", " Swahili", "en_US", "en-gb", "ipa"]
    assert [*map(find_language, given)] == ["sw", "sw", "en-us", "en", "ipa"]
    assert len(languages()) > 100
    with pytest.raises(InputError, match=r"Did you mean sw \(Swahili\)\?.*qbe languages"):
        find_language("swahilli")


def test_respellings_apply_once_and_the_longest_first(tmp_path):
    table = tmp_path / "letters.csv"
    table.write_text("\ufeffFrom;To\nx;sh\nxh;k\ns;z\n3;\n\nnyx;/niks/\n", encoding="utf-8")
    assert sounds("sw", ["Xása3", "xha", "nyx"], table) == ["ʃaza", "ka", "niks"]
    table.write_text("from,to\nx,sh\nX,k\n")
    with pytest.raises(InputError, match="line 3: 'x' is already respelled as 'sh'"):
        Respellings(table)
    with pytest.raises(InputError, match="'ice cream' would never match"):
        Respellings({"ice cream": "aiskrim"})


def test_a_word_sounds_the_same_whatever_was_said_before():
    [alone], [_, second] = Voice("sw").say(["maji"]), Voice("sw").say(["safi", "maji"])
    assert len(alone) > 4000 and np.array_equal(alone, second)
