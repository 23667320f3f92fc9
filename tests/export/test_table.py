import csv
import json

import numpy as np
import polars as pl
import pytest

from qbe_py.export.table import write_csv, write_jsonl, write_tsv
from qbe_py.tables import read_table
from support.media import hit_table


def cells(path, delimiter):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def test_the_hits_file(tmp_path):
    hits = hit_table(("ŋa", 'a/"b" c', 1.0, 10799.12345, -0.5), ("q", "r-1", 0.0, 0.5, 0.25))
    write_tsv(hits.select(pl.Series("decision", [True, False]), pl.all()), tmp_path / "h.tsv")
    assert (tmp_path / "h.tsv").read_text("utf-8") == (
        "query\trecording\tstart\tend\tscore\tdecision\n"
        'ŋa\ta/"b" c\t1.000\t10799.123\t-0.5\tYES\n'
        "q\tr-1\t0.000\t0.500\t0.25\tNO\n"
    )


@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_scores_gain_no_ties(tmp_path, kind):
    scores = np.array([1e-12, 0.1, 12345.678], kind)
    scores = np.concatenate([scores, np.nextafter(scores, kind(np.inf))])
    write_tsv(hit_table(*(("q", "r", 0.0, 1.0, float(s)) for s in scores)), tmp_path / "h.tsv")
    assert [kind(row["score"]) for row in cells(tmp_path / "h.tsv", "\t")] == list(scores)


@pytest.mark.parametrize(("write", "delimiter"), [(write_tsv, "\t"), (write_csv, ",")])
def test_names_stay_text(tmp_path, write, delimiter):
    formulas = ["=1+1", "+a", "-ka", "@SUM(A1)", "'=x", "\t=1"]
    odd = ['"quoted"', '7" reel', 'say "a" now', "a,b", "a\tb", "a\n=b", "'okina", "a=b"]
    write(hit_table(*((name, name, 0.0, 1.0, -1.0) for name in formulas + odd)), tmp_path / "h")
    expected = [f"'{name}" for name in formulas] + odd
    for column in ("query", "recording"):
        assert [row[column] for row in cells(tmp_path / "h", delimiter)] == expected
    assert read_table(tmp_path / "h", ["query"])["query"][len(formulas) :].to_list() == odd


def test_a_csv_has_a_byte_order_mark_only_where_excel_needs_one(tmp_path):
    for name, start in [("plain", b"query"), ("ŋ", b"\xef\xbb\xbfquery")]:
        write_csv(hit_table((name, "r", 0.0, 1.0, 1.0)), tmp_path / "h.csv")
        assert (tmp_path / "h.csv").read_bytes().startswith(start)


def test_json_lines_keep_names_as_they_are(tmp_path):
    write_jsonl(hit_table(("=ni", "r", 0.1234, 1.0, 0.3)), tmp_path / "h")
    expected = {"query": "=ni", "recording": "r", "start": 0.123, "end": 1, "score": 0.3}
    assert json.loads((tmp_path / "h").read_text()) == expected
