from pathlib import Path

import pytest

from qbe_py.corpora.arguments import check_arguments
from qbe_py.errors import InputError
from support.layouts import write_noise


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lengths = {"anna/a": 8, "anna/b": 6, "ben/a": 9, "ben/z": 1, "w/x": 1, "w/y": 1, "word": 1}
    for name, seconds in lengths.items():
        write_noise(Path(f"{name}.wav"), seconds)


def check(line, typed=False):
    archive, *queries = (f"{name}.wav" for name in line.split())
    check_arguments(Path(archive), queries, typed)


@pytest.mark.parametrize(
    ("line", "typed"),
    [("anna/a anna/b word", False), ("ben/a ben/z anna/a word", False), ("anna/a anna/b", True)],
)
def test_a_folder_that_the_shell_has_spread_is_refused(line, typed):
    with pytest.raises(InputError, match=r"only .*a\.wav would be searched.*give the folder"):
        check(line, typed)


@pytest.mark.parametrize("line", ["w/x w/y word", "anna/a ben/a word"])
def test_a_doubtful_line_gets_a_warning(caplog, line):
    check(line)
    assert "the files after it are queries" in caplog.text


@pytest.mark.parametrize("line", ["anna/a word", "anna/a anna/b", "anna/a w/x w/y word"])
def test_one_recording_may_be_searched(caplog, line):
    check(line)
    assert not caplog.text
