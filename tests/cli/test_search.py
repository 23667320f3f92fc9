import numpy as np
import pytest
import soundfile

from qbe_py import Index
from qbe_py.cli.main import main
from qbe_py.index import cache, locks, recipe
from support.archives import copy_recordings


@pytest.fixture(autouse=True)
def folder(demo, tmp_path, monkeypatch):
    for module in (cache, recipe):
        monkeypatch.setattr(module, "DEFAULT_SYSTEM", "light")
    monkeypatch.chdir(tmp_path)
    copy_recordings(demo, tmp_path / "audio", 8)
    (tmp_path / "word.wav").write_bytes(min((demo / "eval/queries").iterdir()).read_bytes())


def qbe(capsys, *arguments):
    return main(arguments), *capsys.readouterr()


def test_a_folder_is_indexed_on_the_way_and_left_as_it_was(capsys, tmp_path):
    status, out, err = qbe(capsys, "search", "audio", "word.wav", "--top", "4")
    assert status == 0 and "System: light" in err and "8 added" in err
    assert out.split()[:6] == ["query", "rank", "recording", "start", "end", "score"]
    assert len(out.splitlines()) == 5 and len([*(tmp_path / "audio").iterdir()]) == 8
    assert "8 unchanged" in qbe(capsys, "search", "audio", "word.wav")[2]
    assert qbe(capsys, "index", "audio", "index")[0] == 0
    assert qbe(capsys, "search", "index", "word.wav", "--top", "4")[1] == out


@pytest.mark.parametrize(
    "out",
    [
        "h.tsv",
        "h.csv",
        "h.jsonl",
        "h.html",
        "h.TextGrid",
        "h.eaf",
        "h.txt",
        "h.clips",
        "h.stdlist.xml",
    ],
)
def test_every_output_is_written(capsys, tmp_path, out):
    assert qbe(capsys, "search", "audio", "word.wav", "--out", out)[0] == 0
    path = tmp_path / out
    assert all(file.stat().st_size for file in (path, *path.glob("**/[!.]*.*")))


def test_marked_hits_are_further_examples(capsys, tmp_path):
    qbe(capsys, "search", "audio", "word.wav", "--out", "first.tsv")
    _, recording, start, end, *_ = (tmp_path / "first.tsv").read_text().splitlines()[1].split("\t")
    rows = [
        "term\tfile\tstart\tend\tchannel",
        "-ka\tword.wav\t\t\t",
        f"-ka\taudio/{recording}.wav\t{start}\t{end}\t",
    ]
    (tmp_path / "marks.tsv").write_text("\n".join(rows))
    assert qbe(capsys, "search", "audio", "marks.tsv", "--out", "second.tsv")[0] == 0
    second = (tmp_path / "second.tsv").read_text()
    assert "-ka\t" in second and f"{recording}\t{start}" not in second


def test_faults_set_the_status_and_the_rest_is_done(capsys, tmp_path):
    soundfile.write("hush.wav", np.zeros(8000), 8000)
    status, out, err = qbe(capsys, "search", "audio", "hush.wav", "word.wav")
    assert status == 1 and "hush.wav: the query is silent" in err and "word" in out
    assert qbe(capsys, "search", "audio", "hush.wav")[0] == 2
    (tmp_path / "audio/bad.wav").touch()
    status, _, err = qbe(capsys, "index", "audio", "index")
    assert status == 1 and "bad.wav: empty" in err and "8 added, 1 could not be indexed" in err


@pytest.mark.parametrize(
    "arguments", [["wrod.wav"], ["word.wav", "--out", "word.wav"], ["word.wav", "--system", "lite"]]
)
def test_a_mistake_is_reported_before_any_indexing(capsys, arguments):
    status, _, err = qbe(capsys, "search", "audio", *arguments)
    assert status == 2 and err.startswith("qbe: ")


def test_out_replaces_only_what_is_just_as_a_search_wrote_it(capsys, tmp_path):
    search, out = ("search", "audio", "word.wav", "--out", "hits.tsv"), tmp_path / "hits.tsv"
    assert [qbe(capsys, *search)[0] for _ in range(2)] == [0, 0]
    status, _, err = qbe(capsys, "search", "audio", "hits.tsv", "--out", "./hits.tsv")
    assert status == 2 and "is also an input" in err
    picked = "".join(out.read_text().splitlines(keepends=True)[:3])
    out.write_text(picked)
    status, _, err = qbe(capsys, *search)
    assert status == 2 and "has been edited" in err and out.read_text() == picked


def test_an_index_json_of_the_users_own_is_passed_over(capsys, tmp_path):
    (tmp_path / "audio/index.json").write_text('{"format_version": 7, "sessions": []}')
    status, _, err = qbe(capsys, "search", "audio", "word.wav")
    assert status == 0 and "8 added. Passed over: 1 .json" in err


def test_only_limits_the_hits_to_a_folder(capsys, tmp_path, demo):
    copy_recordings(demo, tmp_path / "audio/Anna", 3, first=8)
    status, out, _ = qbe(capsys, "search", "audio", "word.wav", "--only", "anna")
    assert status == 0 and out.count("Anna/") == len(out.splitlines()) - 1 > 2
    status, _, err = qbe(capsys, "search", "audio", "word.wav", "--only", "ann")
    assert status == 2 and "no recording, folder or speaker fits 'ann'" in err


def test_a_folder_is_searched_as_it_was_while_another_command_updates_it(capsys):
    expected = qbe(capsys, "search", "audio", "word.wav")[1]
    with locks.writing(Index.cached("audio").path):
        status, out, err = qbe(capsys, "search", "audio", "word.wav")
    assert (status, out) == (0, expected) and "Another qbe is updating" in err


def test_a_table_of_the_top_hits_has_a_row_for_each_copy(capsys, tmp_path):
    best = qbe(capsys, "search", "audio", "word.wav", "--top", "1")[1].splitlines()[1].split()[2]
    soundfile.write("audio/twin | b@1.mp3", *soundfile.read(f"audio/{best}.wav"))
    qbe(capsys, "search", "audio", "word.wav", "--top", "1", "--out", "top.tsv")
    hit, copy = (line.split("\t") for line in (tmp_path / "top.tsv").read_text().splitlines()[1:])
    assert (hit[1], copy[1], hit[4:8]) == (best, "twin | b@1", copy[4:8])
    assert hit[8].startswith("twin | b@1@") and copy[8].startswith(f"{best}@")
    qbe(capsys, "search", "audio", "word.wav", "--out", "usual.tsv")
    rows = [line.split("\t") for line in (tmp_path / "usual.tsv").read_text().splitlines()]
    assert hit in rows and copy not in rows
