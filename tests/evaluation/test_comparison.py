import numpy as np
import pytest
from pytest import approx
from scipy.stats import ttest_rel

from qbe_py.cli.main import main
from qbe_py.corpora.reference import Reference
from qbe_py.errors import InputError
from qbe_py.evaluation.experiment import compare, evaluate
from support import scoring as plain


def test_a_paired_interval_tells_a_gain_from_noise(tmp_path):
    base, reference, _ = plain.write_split(tmp_path / "base", 0)
    gain = compare(plain.write_split(tmp_path / "better", 0, 2.1)[0], base, reference)
    assert 0 < gain["map"].low < gain["map"].value < gain["map"].high
    assert gain["map"].p < 0.01 and gain["eer"].value < 0
    noise = compare(plain.write_split(tmp_path / "same", 3)[0], base, reference)
    assert noise["map"].low < 0 < noise["map"].high and noise["map"].p > 0.05
    same = compare(base, base, reference)["eer"]
    assert (same, same.p) == ((0, 0, 0), 1)


@pytest.mark.parametrize("separation", [2.0, 2.1, 2.2])
def test_the_p_value_is_near_a_paired_t_tests(tmp_path, separation):
    sizes = {"queries": 80, "recordings": 80}
    a, reference, first = plain.write_split(tmp_path / "a", 5, separation, **sizes)
    b, _, second = plain.write_split(tmp_path / "b", 6, **sizes)
    first, second = ([plain.average_precision(row) for row in rows] for rows in (first, second))
    found = compare(a, b, reference)["map"]
    assert (found.a, found.b) == approx((np.mean(first), np.mean(second)))
    assert found.p == approx(ttest_rel(first, second).pvalue, abs=0.03)


def test_two_queries_prove_nothing(tmp_path):
    a, reference, _ = plain.write_split(tmp_path / "a", 0, 9, queries=2)
    b = plain.write_split(tmp_path / "b", 0, 0, queries=2)[0]
    assert compare(a, b, reference)["map"].p == 0.5


def test_strings_and_a_ctm_give_the_workflows_differences(tmp_path, caplog):
    a, reference, _ = plain.write_split(tmp_path / "a", 0, 3, queries=40, recordings=60)
    b = plain.write_split(tmp_path / "b", 1, queries=40, recordings=60)[0]
    truth = Reference.load(reference)
    words = truth.words.select("recording", "label").rows() + [(f"r{k}", "x") for k in range(60)]
    (tmp_path / "words.ctm").write_text("".join(f"{r} 1 1 1 {label}\n" for r, label in words))
    (tmp_path / "terms.csv").write_text(
        "query,term\n" + "".join(f"{query},{term}\n" for query, term in truth.terms.items())
    )
    labels, terms = str(tmp_path / "words.ctm"), str(tmp_path / "terms.csv")
    assert compare(str(a), str(b), labels, terms=terms) == compare(a, b, str(reference))

    b.write_text("".join(line for line in b.open() if not line.startswith("q3\t")))
    compare(a, b, labels, terms=terms)
    assert "hits.tsv: queries with no hit, which count as missed: 1" in caplog.text


def test_the_command_takes_the_workflows_folders(tmp_path, capsys):
    a, b, other = tmp_path / "x/a", tmp_path / "x/b", tmp_path / "y/a"
    for system, queries, seed in (a, 12, 0), (b, 12, 1), (other, 11, 0):
        hits, written, _ = plain.write_split(system, seed, queries=queries)
        reference = system.parent / "manifests/test/reference.json"
        reference.parent.mkdir(parents=True, exist_ok=True)
        evaluate(hits, written.replace(reference), system / "metrics.tsv")
    assert main(["compare", str(a), str(b / "hits.tsv")]) == 0
    header, first, *_ = map(str.split, capsys.readouterr().out.splitlines())
    assert header == ["metric", "a", "b", "difference", "low", "high", "p"]
    reported = [(s / "metrics.tsv").read_text().splitlines()[1].split()[1] for s in (a, b)]
    assert first[:3] == ["map", *reported]
    assert compare(a, b, prior=0.5)["mtwv"].a > compare(a, b)["mtwv"].a
    with pytest.raises(InputError, match="different references"):
        compare(a, other)
    with pytest.raises(InputError, match="--reference"):
        compare(a, (b / "hits.tsv").rename(tmp_path / "hits.tsv"))
