import numpy as np
import pytest
import soundfile

import qbe_py as qbe
from qbe_py.audio.clip import Clip
from qbe_py.cli.main import main
from qbe_py.corpora.queries import parse_queries
from qbe_py.wordlists.splitting import sounds_like_wordlist
from qbe_py.wordlists.words import read_words
from support.takes import RATE, recorded, said, wordlist

WORDS = ["telephone", "mountain", "ice cream", "shadow", "magazine"]


@pytest.fixture
def listed(tmp_path):
    samples, times, labels = wordlist(WORDS)
    soundfile.write(tmp_path / "list.wav", samples, RATE)
    return tmp_path / "list.wav", times, labels


def test_repetitions_are_grouped_and_numbered(listed):
    path, times, labels = listed
    takes = qbe.split(path).words
    assert np.array([(t.start, t.end) for t in takes]) == pytest.approx(np.array(times), abs=0.1)
    assert [int(take.word.split()[0]) for take in takes] == [WORDS.index(w) + 1 for w in labels]
    assert takes[0].word == "001 at 0:00.8"


@pytest.mark.parametrize("out", ["split.TextGrid", "split.eaf", "split.csv"])
def test_a_saved_split_is_a_file_of_queries_and_is_never_overwritten(listed, tmp_path, out):
    (tmp_path / "words.txt").write_text("\n".join(WORDS))
    out = tmp_path / out.replace("split.Text", "list.Text")
    command = ["split", str(listed[0]), "--words", str(tmp_path / "words.txt"), "--out", str(out)]
    assert main(command) == 0
    queries = {query.name: len(query.examples) for query in parse_queries([str(out)])}
    assert queries == dict(zip(WORDS, (2, 1, 3, 2, 1), strict=True))
    assert main(command) == 2


@pytest.mark.parametrize("words", [WORDS[:3], [*WORDS, *"abcde"]])
def test_a_list_of_another_length_is_refused(listed, words):
    with pytest.raises(
        qbe.InputError, match=f"5 entries in 9 takes, and the list has {len(words)}"
    ):
        qbe.split(listed[0], words)


def test_a_phrase_or_one_repeated_word_is_no_wordlist(listed, tmp_path):
    assert sounds_like_wordlist(Clip("list", str(listed[0])))
    phrase = 1, said("the yellow"), 0.6, said("umbrella"), 0.6, said("vanished"), 1
    for parts in (phrase, [0.8, said("shadow")] * 5):
        soundfile.write(tmp_path / "q.wav", recorded(*parts)[0], RATE)
        assert not sounds_like_wordlist(Clip("q", str(tmp_path / "q.wav")))


@pytest.mark.parametrize(
    "text",
    [
        "ŋá\nice cream\n",
        "\ufeffŋá\r\n\r\nice  cream",
        "1. ŋá\n2. ice cream\n",
        "1\tŋá\n2\tice cream\n",
        "Word\nŋá\nice cream\n",
        "gloss;term\nI;ŋá\ndessert;ice cream\n",
    ],
)
def test_words_are_read_as_people_list_them(tmp_path, text):
    (tmp_path / "words.txt").write_text(text, encoding="utf-8")
    assert read_words(tmp_path / "words.txt") == ["ŋá", "ice cream"]


def test_a_quick_repetition_is_a_take_and_a_list_parts_homophones(tmp_path):
    words = ["window", "flower", "flour", "kitchen", "shadow"]
    parts = [part for word in words for part in (1.5, said(word), 0.3, said(word, 160, 45))]
    soundfile.write(tmp_path / "list.wav", recorded(*parts, 1)[0], RATE)
    assert [take.word for take in qbe.split(tmp_path / "list.wav", words)] == np.repeat(
        words, 2
    ).tolist()
