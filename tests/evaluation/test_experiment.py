import numpy as np
import polars as pl
import pytest
from pytest import approx

from qbe_py.audio.clip import Clip, Query
from qbe_py.corpora.manifest import Manifest
from qbe_py.corpora.reference import Reference
from qbe_py.corpora.rules import Rules
from qbe_py.errors import InputError
from qbe_py.evaluation.experiment import evaluate, tabulate, write_decisions
from qbe_py.evaluation.hits_file import read_hits
from support import scoring as plain


def metrics(tmp_path, *args, **options):
    evaluate(*args[:2], tmp_path / "metrics.tsv", *args[2:], **options)
    return pl.read_csv(tmp_path / "metrics.tsv", separator="\t").to_dicts()


def test_figures_overall_and_by_type(tmp_path):
    kinds = {"T1": ["q0", "q1", "q2"], "T2": ["unsearched"]}
    *split, table = plain.write_split(tmp_path, 0, queries=5, recordings=60, kinds=kinds)
    overall, first = metrics(tmp_path, *split)
    assert (overall["type"], first["type"]) == ("all", "T1")
    for row, trials in ((overall, table), (first, table[:3])):
        assert row["map"] == approx(np.mean([plain.average_precision(r) for r in trials]), abs=1e-4)
        assert row["eer"] == approx(plain.eer(trials), abs=1e-4)
        assert row["mtwv"] == approx(plain.mtwv(trials, 12.49), abs=1e-4)
        assert row["map_low"] < row["map"] < row["map_high"]
        assert (row["atwv"], row["cnxe"], row["speech"]) == (None, None, "real")


def test_threshold_and_calibration_come_from_dev_alone(tmp_path):
    split = plain.write_split(tmp_path / "eval", 0)[:2]
    like = metrics(tmp_path, *split, *plain.write_split(tmp_path / "like", 2)[:2])[0]
    assert like["mtwv"] - 0.1 < like["atwv"] < like["mtwv"]
    assert like["min_cnxe"] < like["cnxe"] < like["min_cnxe"] + 0.1
    unlike = metrics(tmp_path, *split, *plain.write_split(tmp_path / "unlike", 2, scale=9)[:2])[0]
    assert (unlike["atwv"], unlike["mtwv"]) == (0, like["mtwv"])
    assert unlike["cnxe"] > 1


@pytest.mark.parametrize("kind", ["stdlist", "kwslist"])
def test_written_decisions_give_the_reported_figures(tmp_path, kind):
    *split, _ = plain.write_split(tmp_path / "eval", 0)
    dev = plain.write_split(tmp_path / "dev", 2)[:2]
    write_decisions(*split, tmp_path / "out.xml", kind, *dev)
    spoken = set(Reference.load(split[1]).words.select("label", "recording").rows())
    hits = read_hits(tmp_path / "out.xml").partition_by("query")

    def table(column):
        rows = (part.select("query", "recording", column).rows() for part in hits)
        return [[(s, (f"word{q[1:]}", r) in spoken) for q, r, s in row] for row in rows]

    (reported,) = metrics(tmp_path, *split, *dev)
    assert plain.twv(table("decision"), 0.5, 12.49) == approx(reported["atwv"], abs=1e-4)
    assert plain.cnxe(table("score"), 1 / 13.49) == approx(reported["cnxe"], abs=1e-4)
    with pytest.raises(InputError, match="dev split"):
        write_decisions(*split, tmp_path / "out.xml", kind, None, None)


def test_the_place_that_a_query_is_cut_from_is_no_target_of_that_query(tmp_path):
    words = [("a", 1, 1, 2, "w"), ("b", 1, 1, 2, "w")]
    excerpts = [(name, 1, 0, 9) for name in "abc"]
    (tmp_path / "reference").write_bytes(
        plain.reference_of(words, {"cut": "w", "other": "w"}, excerpts).json()
    )
    cut = Query("cut", (Clip("a", "/a.wav", 0.95, 2.05),))
    (tmp_path / "manifest").write_bytes(
        Manifest(tuple(Clip(n, f"/{n}.wav") for n in "abc"), (cut,)).json()
    )
    scores = {"cut": {"a": 0, "b": 9, "c": 5}, "other": {"a": 8, "b": 9, "c": 5}}
    hits = plain.hits_of([(q, r, 4, 5, s) for q in scores for r, s in scores[q].items()])
    hits.write_csv(tmp_path / "hits.tsv", separator="\t")
    split = tmp_path / "hits.tsv", tmp_path / "reference"
    assert metrics(tmp_path, *split, manifest=tmp_path / "manifest")[0]["map"] == 1
    assert metrics(tmp_path, *split)[0]["map"] < 1


def test_the_table_has_a_row_a_system(tmp_path):
    files = {}
    for system, separation in (("weak", 1), ("strong", 3)):
        fields = {"kinds": {"1": ["q0"]}, "synthetic": True}
        split = plain.write_split(tmp_path / system, 0, separation, **fields)[:2]
        files[system] = tmp_path / system / "metrics.tsv"
        evaluate(*split, files[system])
    tabulate(files, tmp_path / "table.tsv")
    table = pl.read_csv(tmp_path / "table.tsv", separator="\t")
    assert table.columns[:5] == ["system", "map", "p_at_n", "eer", "mtwv"]
    assert table.select("system", "speech").rows() == [
        ("weak", "synthetic"),
        ("strong", "synthetic"),
    ]
    assert table["map_1"][0] < table["map_1"][1]


@pytest.mark.parametrize(("protocol", "beta"), [("nist", 999.9), ("sws2013", 66.657)])
def test_a_benchmark_of_occurrences_is_scored_by_its_own_rules(tmp_path, protocol, beta):
    # a  words at 10 and 50     hits: 9 at 30 (the right recording, the wrong place), 5 at 10
    # b  no word                hits: 1 at 10
    words = [("a", 1, 10, 11, "w"), ("a", 1, 50, 51, "w")]
    excerpts = [("a", 1, 0, 5000), ("b", 1, 0, 5002)]
    truth = plain.reference_of(words, {"q": "w"}, excerpts, rules=Rules(protocol))
    split = tmp_path / "hits.tsv", tmp_path / "reference.json"
    hits = plain.hits_of([("q", "a", 30, 31, 9), ("q", "a", 10, 11, 5), ("q", "b", 10, 11, 1)])
    hits.write_csv(split[0], separator="\t")
    split[1].write_bytes(truth.json())
    [row] = metrics(tmp_path, *split, *split)
    assert (row["protocol"], row["beta"]) == (protocol, approx(beta, abs=1e-3))
    twv = approx(0.5 - beta / 10000, abs=1e-4)
    assert (row["mtwv"], row["atwv"], row["mtwv_high"]) == (twv, twv, twv)
    assert (row["map"], row["occurrence_map"]) == (1, 0.25)


def test_more_hits_than_seconds_leave_cnxe_a_true_cross_entropy(tmp_path):
    rules = Rules("sws2013")
    truth = plain.reference_of([("a", 1, 1, 2, "w")], {"q": "w"}, [("a", 1, 0, 9)], rules=rules)
    split = tmp_path / "hits.tsv", tmp_path / "reference.json"
    hits = [("q", "a", 1, 2, 95.5), *(("q", "a", 5, 6, score) for score in range(100))]
    split[1].write_bytes(truth.json())
    rows = []
    for kept in (hits, [hits[0], *hits[-8:]]):
        plain.hits_of(kept).write_csv(split[0], separator="\t")
        rows += metrics(tmp_path, *split, *split)
    assert rows[0] == rows[1] and 0 < rows[0]["min_cnxe"] <= rows[0]["cnxe"] <= 1
