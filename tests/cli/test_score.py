import re

import numpy as np
import polars as pl
import pytest
import soundfile
from pytest import approx

from qbe_py.cli.main import main

HEADER = "query\trecording\tstart\tend\tscore\n"


@pytest.fixture
def score(capsys):
    def run(*args):
        status = main(["score", *map(str, args)])
        out, err = capsys.readouterr()
        assert (status == 0) == bool(out)
        return {name: float(value) for name, value in map(str.split, out.splitlines())}, err

    return run


@pytest.fixture
def small(tmp_path, monkeypatch):
    """a: cat at 10 and 50.  b: dog at 20.  Hits: 3 right, 2 wrong in b, 1 right."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "words.ctm").write_text("a 1 10 1 Cat\na 1 50 1 cat\nb 1 20 1 dog\n")
    hits = "cat\ta\t10\t11\t3\ncat\tb\t48\t49\t2\ncat\ta\t50\t51\t1\n"
    (tmp_path / "hits.tsv").write_text(HEADER + hits)
    return "hits.tsv", "--reference", "words.ctm"


def oracle(shared, protocol):
    case = shared / "oracles" / protocol / "case"
    files = {"--reference": "rttm", "--ecf": "ecf.xml", "--terms": "tlist.xml"}
    return [f"{case}.stdlist.xml", *(f"{option}={case}.{end}" for option, end in files.items())]


def test_nist_matches_stdeval_term_by_term(score, shared, tmp_path):
    metrics, _ = score(*oracle(shared, "nist"), "--by-term", tmp_path / "terms.tsv")
    assert (metrics["atwv"], metrics["mtwv"]) == approx((-0.3106, 0.1630), abs=1e-4)
    assert metrics["mtwv_threshold"] == 3.768225
    report = (shared / "oracles/nist/stdeval-report.txt").read_text()
    official = re.findall(r"\| term\d+ [^|]*\| +([1-9]\d*) +(\d+) +(\d+) +(\d+)", report)
    table = pl.read_csv(tmp_path / "terms.tsv", separator="\t", infer_schema=False)
    assert (
        table.select("targets", "correct", "false_alarms", "misses").drop_nulls().rows() == official
    )


def test_quesst_matches_its_scorer(score, shared):
    metrics, _ = score(*oracle(shared, "quesst"), "--protocol", "quesst")
    figures = [metrics[name] for name in ("atwv", "mtwv", "cnxe", "min_cnxe")]
    assert figures == approx([0.5233534, 0.68509203, 0.56829035, 0.2418503], abs=1e-6)


def test_labels_alone_give_trial_figures_and_say_what_is_missing(score, small):
    metrics, notes = score(*small)
    assert (metrics["map"], metrics["eer"], metrics["mtwv"], metrics["beta"]) == (1, 0, 1, 12.49)
    assert "atwv" not in metrics and "no atwv" in notes
    assert "QUESST" in notes and "guess" not in notes


def test_a_guessed_duration_is_declared_and_costs_are_options(score, small):
    costs = "--cost-miss", 2, "--cost-fa", 1, "--prior", 0.2
    metrics, notes = score(*small, "--protocol", "nist", "--threshold", 1, *costs)
    assert metrics["atwv"] == approx(1 - 2 / (51 + 49 - 2), abs=1e-6)
    assert "guess: 100 s" in notes


def test_audio_supplies_durations_and_recordings_without_words(score, small, tmp_path):
    for name, seconds in (("a", 50.99), ("b", 60), ("c", 91)):
        soundfile.write(tmp_path / f"{name}.wav", np.zeros(int(8000 * seconds)), 8000)
    with (tmp_path / "hits.tsv").open("a") as file:
        file.write("cat\tc\t1\t2\t1\n")
    assert re.search("hits.tsv, line 5: unknown recording 'c'.*--audio", score(*small)[1])
    metrics, notes = score(*small, "--audio", ".", "--protocol", "nist", "--threshold", 1)
    assert metrics["atwv"] == approx(1 - 999.9 * 2 / (202 - 2), abs=1e-6)
    assert "guess" not in notes and "no labelled word" in notes


def test_trials_with_no_hit_are_declared_or_given_a_score(score, small, tmp_path):
    (tmp_path / "hits.tsv").write_text(HEADER + "cat\ta\t10\t11\t9\n")
    guessed, notes = score(*small)
    assert "cnxe rests on a guess" in notes
    metrics, notes = score(*small, "--default-score", -9)
    assert metrics["cnxe"] < 0.01 < guessed["cnxe"] and "guess" not in notes


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("query\tterm\ncat\tdog\n", 0.5),
        ("query\tterm\nq1\tCAT\nq2\tcat\n", 1),
        ("term,file\ncat,c.wav\ndog,d.wav\n", 0.75),
    ],
)
def test_terms_from_a_table(score, small, tmp_path, terms, expected):
    (tmp_path / "queries.tsv").write_text(terms)
    assert score(*small, "--terms", "queries.tsv")[0]["map"] == expected


def test_a_subset_must_be_asked_for(score, small, tmp_path):
    (tmp_path / "queries.tsv").write_text("query\tterm\ndog\tdog\n")
    assert "line 2: unknown term 'cat'" in score(*small, "--terms", "queries.tsv")[1]
    metrics, notes = score(*small, "--terms", "queries.tsv", "--subset")
    assert (metrics["atwv"], metrics["min_cnxe"]) == (0, 1) and "not listed: 3" in notes


def test_queries_that_are_not_words_are_refused(score, small, tmp_path):
    (tmp_path / "hits.tsv").write_text(HEADER + "q001\ta\t10\t11\t9\n")
    assert "no query's term occurs" in score(*small)[1]


def test_labels_of_one_channel_take_hits_on_any(score, small, tmp_path):
    (tmp_path / "hits.tsv").write_text(HEADER[:-1] + "\tchannel\ncat\ta\t10\t11\t9\t2\n")
    assert score(*small)[0]["map"] == 1
    (tmp_path / "words.ctm").write_text("a A 10 1 cat\na B 10 1 dog\n")
    assert score(*small)[0]["map"] == 0.5


@pytest.mark.parametrize("hits", ["", "cat\tb\t1\t2\t0\n", "cat\ta\t10\t11\t0\n"])
def test_plots(score, small, tmp_path, hits):
    (tmp_path / "hits.tsv").write_text(HEADER + hits)
    (tmp_path / "terms.tsv").write_text("term\ncat\n")
    score(*small, "--terms", "terms.tsv", "--det", "det.png", "--twv", "twv.pdf")
    assert (tmp_path / "det.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "twv.pdf").read_bytes().startswith(b"%PDF")


def test_an_input_is_never_overwritten(score, small, tmp_path):
    assert "overwritten" in score(*small, "--by-term", tmp_path / "hits.tsv")[1]
    assert (tmp_path / "hits.tsv").read_text().startswith(HEADER)
