import os
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import soundfile

from qbe_py.audio.clip import Clip
from qbe_py.errors import InputError
from qbe_py.marks.file import MarksFile, default_path
from qbe_py.marks.records import Hit, Place, Recording
from qbe_py.marks.sounds import stored_example
from support.media import sweep, write


@pytest.fixture
def marks(tmp_path):
    with closing(MarksFile(tmp_path / "marks.sqlite")) as marks:
        marks.hits.remember(Recording("talk", "talk", "/audio/talk.wav", 1, 1))
        yield marks


@pytest.fixture
def term(marks):
    return marks.terms.add("dog")


def at(start, end, channel=None):
    return Place("talk", start, end, channel)


def found(term, *places):
    return [Hit(term, place, score=0.5) for place in places]


def listed(marks, term):
    return [(hit.place.start, hit.place.end, hit.mark) for hit in marks.hits.of_term(term)]


def test_another_search_keeps_marked_and_moved_hits_and_does_not_repeat_them(marks, term):
    marks.hits.replace_unmarked(term, found(term, at(1, 2), at(3, 4), at(5, 6), at(7, 8)))
    marks.hits.mark(term, at(1, 2), "right")
    marks.hits.mark(term, at(3, 4), "wrong")
    marks.hits.move(term, at(5, 6), 5.2, 6.1)
    assert marks.terms.get(term).changes == 2
    marks.hits.replace_unmarked(term, found(term, at(1.1, 2.2), at(3.7, 4.7), at(5, 6)))
    assert listed(marks, term) == [(1, 2, "right"), (3, 4, "wrong"), (5.2, 6.1, ""), (3.7, 4.7, "")]
    assert marks.terms.get(term).changes == 0


def test_a_window_that_is_out_of_date_marks_what_it_shows(marks, term):
    marks.hits.replace_unmarked(term, found(term, at(1.1, 2.1)))
    marks.hits.mark(term, at(1, 2), "right")
    marks.hits.mark(term, at(8, 9), "wrong")
    assert listed(marks, term) == [(1, 2, "right"), (8, 9, "wrong")]


def test_a_mark_belongs_to_one_term_and_one_channel(marks, term):
    other = marks.terms.add("cat")
    marks.hits.mark(term, at(1, 2, channel=1), "wrong")
    marks.hits.replace_unmarked(other, found(other, at(1, 2, 1)))
    marks.hits.replace_unmarked(term, found(term, at(1, 2, None)))
    assert (listed(marks, term), listed(marks, other)) == ([(1, 2, "wrong")], [(1, 2, "")])
    marks.hits.replace_unmarked(term, found(term, at(1, 2, 2)))
    assert listed(marks, term) == [(1, 2, "wrong"), (1, 2, "")]


def test_names_that_look_alike_are_one_term(marks):
    assert marks.terms.add(" ma\u0301\tma ") == marks.terms.add("m\u00e1 ma")
    with pytest.raises(InputError, match="already a term"):
        marks.terms.rename(marks.terms.add("other"), "má ma")
    with pytest.raises(InputError, match="needs a name"):
        marks.terms.add("\n")


def test_a_deleted_term_comes_back_with_its_marks(marks, term):
    marks.hits.mark(term, at(1, 2), "right")
    marks.terms.set_deleted(term, True)
    assert marks.terms.all() == marks.hits.confirmed() == []
    marks.terms.set_deleted(term, False)
    assert listed(marks, term) == [(1, 2, "right")]


def test_an_example_outlives_its_file_and_is_kept_once(marks, term, tmp_path):
    word = write(tmp_path / "word.wav", sweep(1))
    for _ in range(2):
        marks.terms.add_example(term, stored_example(Clip("word", str(word), 0.25, 0.75)))
    word.unlink()
    [query] = marks.queries(lambda _: None, tmp_path / "sounds")
    [example] = query.examples
    np.testing.assert_allclose(soundfile.read(example.path)[0], sweep(1)[4000:12000], atol=1e-4)


def test_two_programs_mark_at_once(marks, term):
    def mark_all(first):
        with closing(MarksFile(marks.path)) as own:
            for second in range(first, 20, 2):
                own.hits.mark(term, at(second, second + 1), "right")

    with ThreadPoolExecutor() as pool:
        list(pool.map(mark_all, (0, 1)))
    assert marks.terms.get(term).right == 20


def test_a_kill_loses_only_the_change_under_way(marks, term):
    script = f"""
import os, pathlib
from qbe_py.marks.file import MarksFile, Place
marks = MarksFile(pathlib.Path({str(marks.path)!r}))
marks.hits.mark({term}, Place("talk", 1, 2), "right")
with marks.transaction():
    marks.hits.mark({term}, Place("talk", 1, 2), "wrong")
    os.kill(os.getpid(), 9)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert listed(marks, term) == [(1, 2, "right")]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 99", "written by a newer qbe"),
        ("PRAGMA application_id = 5", "another program's database"),
    ],
)
def test_a_database_that_is_not_ours_is_left_alone(marks, statement, cause):
    with closing(sqlite3.connect(marks.path)) as connection:
        connection.execute(statement)
    before = marks.path.read_bytes()
    with pytest.raises(InputError, match=cause):
        MarksFile(marks.path)
    assert marks.path.read_bytes() == before


def test_a_table_is_no_marks_file(tmp_path):
    (tmp_path / "marks.tsv").write_text("term\tfile\tmark\n")
    with pytest.raises(InputError, match=r"marks\.tsv: cannot be used as a marks file"):
        MarksFile(tmp_path / "marks.tsv")
    assert (tmp_path / "marks.tsv").read_text() == "term\tfile\tmark\n"


def test_the_marks_of_a_read_only_folder_are_at_home_and_stay_there(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert default_path(tmp_path) == tmp_path / "qbe-marks.sqlite"
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda *_: False)
        at_home = default_path(tmp_path)
    MarksFile(at_home).close()
    assert at_home.parent == tmp_path / "home/qbe-marks" and default_path(tmp_path) == at_home
