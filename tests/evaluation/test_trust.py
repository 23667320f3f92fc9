import polars as pl
from pytest import approx

from qbe_py.evaluation.experiment import evaluate
from support.scoring import hits_of, reference_of


def test_the_workflow_reports_on_a_systems_own_decisions_and_probabilities(tmp_path):
    words = [(name, 1, 1.0, 2.0, "cat") for name in "abc"]
    terms = {name: name for name in ("cat", "dog", "emu")}
    reference = reference_of(words, terms, [(name, 1, 0.0, 5.0) for name in "abcde"])
    (tmp_path / "reference.json").write_bytes(reference.json())
    rows = [("cat", "a", 0.85), ("cat", "a", 0.6), ("cat", "d", 0.81), ("cat", "b", 0.25)]
    rows += [("cat", "e", 0.05), ("dog", "a", 0.7), ("emu", "a", 0.2)]
    hits = hits_of([(query, recording, 1.0, 2.0, 10 * p) for query, recording, p in rows])
    hits = hits.with_columns(probability=pl.col("score") / 10, decision=pl.col("score") > 5)
    hits.write_csv(tmp_path / "hits.tsv", separator="\t")
    evaluate(tmp_path / "hits.tsv", tmp_path / "reference.json", tmp_path / "metrics.tsv")
    [row] = pl.read_csv(tmp_path / "metrics.tsv", separator="\t").to_dicts()
    figures = [row[name] for name in ("yes_precision", "yes_recall", "yes_f1", "absent_yes")]
    assert figures == approx([1 / 2, 1 / 3, 2 / 5, 1 / 2], abs=1e-4)
    assert row["calibration_error"] == approx((abs(0.85 + 0.81 - 1) + abs(0.25 - 1)) / 3, abs=1e-4)
