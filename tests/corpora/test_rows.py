"""Tables of marks, of typed terms and of sentences."""

from pathlib import Path

import pytest

from qbe_py.audio.clip import Clip, Query
from qbe_py.corpora.annotated import read_annotated
from qbe_py.corpora.names import Names
from qbe_py.corpora.queries import parse_queries
from qbe_py.errors import InputError
from qbe_py.store.recordings import Recordings
from support.layouts import write_noise, write_text
from support.queries import places, queries


@pytest.fixture(autouse=True)
def tapes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "tapes/day1/talk", "tapes/day2/talk", "dog":
        write_noise(Path(f"{name}.wav"), seconds=9)


def table(*lines):
    return write_text(Path("t.csv"), *lines)


@pytest.mark.parametrize("folder", ["tapes", "/media/old/archive", r"E:\field"])
def test_marks_find_their_recordings_wherever_the_folder_was(folder):
    faults = []
    marks = table(
        "term,file,start,end,mark",
        "dog,dog.wav,,,",
        f"dog,{folder}/day1/talk.wav,1,2,right",
        f"dog,{folder}/day3/talk.wav,1,2,right",
        f"dog,{folder}/day2/talk.wav,3,4, Wrong",
        f"dog,{folder}/day2/talk.wav,5,6,perhaps",
    )
    dog = queries(marks, on_fault=faults.append)["dog"]
    assert places(dog.examples) == [("dog.wav", 0, None)]
    assert places(dog.right) == [("tapes/day1/talk.wav", 1, 2)]
    assert places(dog.wrong) == [("tapes/day2/talk.wav", 3, 4)]
    assert not dog.spelling
    assert [str(fault)[:20] for fault in faults] == ["t.csv, line 4: 'dog'", "t.csv, line 6: 'dog'"]
    assert "day3/talk.wav" in str(faults[0])


def test_an_index_is_not_unpacked_to_find_a_few_recordings(monkeypatch):
    names = [f"day{n}/talk" if n < 3 else f"Song.{n}" for n in range(50)]
    archive = Recordings.of([Clip(n, f"{Path.cwd()}/tapes/{n}.wav") for n in names], [9] * 50)
    made, clip = set(), archive.clip
    monkeypatch.setattr(archive, "clip", lambda number: made.add(number) or clip(number))
    marks = table("term,file,mark", "a,/old/day2/TALK.wav@1-2,right", "a,song.7@1-2,wrong")
    (query,) = parse_queries([str(marks)], archive=archive)
    assert places(query.right + query.wrong) == [
        ("tapes/day2/talk.wav", 1, 2),
        ("tapes/Song.7.wav", 1, 2),
    ]
    assert made == {0, 1, 2, 7}


def test_the_later_of_two_marks_holds():
    dog = queries(table("term,file,mark", "dog,day1/talk@1-2,right", "dog,day1/talk@1-2,wrong"))[
        "dog"
    ]
    assert (dog.right, places(dog.wrong)) == ((), [("tapes/day1/talk.wav", 1, 2)])


def test_a_hits_file_that_has_been_marked():
    hits = table(
        "query,recording,start,end,score,decision,probability,mark",
        "dog,day1/talk,1,2,0.9,YES,0.8,right",
        "dog,day2/talk,3,4,0.8,YES,0.7,",
    )
    dog = queries(hits)["dog"]
    assert (dog.examples, places(dog.right)) == ((), [("tapes/day1/talk.wav", 1, 2)])


@pytest.mark.parametrize(
    "lines",
    [
        ["term", "from", "ŋɔ́, pl."],
        ["Word", "from", "ŋɔ́, pl."],
        ["Words to find", "", "term", "from", "ŋɔ́, pl."],
        ["term;file;gloss", "from;;start", "ŋɔ́, pl.;;end"],
        ["No.\tWord\tFrequency", "1\tfrom\t12", "2\tŋɔ́, pl.\t30"],
    ],
)
def test_a_term_with_no_file_is_typed(lines):
    assert queries(table(*lines)) == {term: Query(term, (), term) for term in ("from", "ŋɔ́, pl.")}


def test_spellings_beside_examples():
    terms = table("term,file,spelling", "a,dog.wav,", "b,dog.wav,bee", "c,dog.wav,", "c,,see")
    assert [query.spelling for query in queries(terms).values()] == ["", "", "see"]
    assert [q.spelling for q in queries(terms, spelled=True).values()] == ["a", "bee", "see"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["I", "you", "name", "fish"], "no column is headed 'term'"),
        (["I", "a word", "fish"], "no column is headed 'term'"),
        (["file,start,end,channel", "dog.wav,1,2,1"], "no column is headed 'term'"),
        (["term", "dog", "---"], "line 3: '---': has neither a file nor letters"),
        (["term,Aufnahme", "dog,dog.WAV"], "recordings in column 2, 'Aufnahme'"),
    ],
)
def test_nothing_is_taken_for_typed_terms_by_mistake(lines, message):
    with pytest.raises(InputError, match=message):
        queries(table(*lines))


def test_terms_that_look_alike_stay_apart_and_are_mentioned(caplog):
    assert list(queries(table("term", "dog", "Dog.", "dóg"))) == ["dog", "Dog.", "dóg"]
    assert caplog.messages == ["'dog' and 'Dog.' are searched as two terms"]


def test_a_sentence_is_not_taken_for_a_header():
    sentences = ["from the start to the end", "well, begin, stop, end"]
    path = table("file\ttext", *(f"dog.wav\t{sentence}" for sentence in sentences))
    assert [row.text for row in read_annotated(path, Names([]), headings=("text",))] == sentences
