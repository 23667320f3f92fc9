import re
import shutil

import pytest

from support import layouts
from support.phnrec import write_model
from support.workflow import planned, rows, snakemake


def test_sws2012_runs_on_the_mediaeval_layout_with_32_cores(demo, tmp_path):
    layouts.write_mediaeval(tmp_path / "data/sws2012", demo)
    write_model(tmp_path / "data/phnrec/PHN_CZ_SPDAT_LCRC_N1500")
    systems = ["gmm", "cz-gmm", "matrix-3", "score-3", "matrix-2+prf+norm"]
    targets = ["results/sws2012.tsv", "results/sws2012/gmm/hits.stdlist.xml"]
    snakemake(tmp_path, *targets, cores=32, only=systems)
    table = rows(tmp_path / targets[0])
    assert [row["system"] for row in table] == systems
    assert list(table[0])[:7] == ["system", "map", "p_at_n", "eer", "mtwv", "atwv", "cnxe"]
    assert float(table[0]["map"]) > 0.3 and float(table[0]["atwv"]) <= float(table[0]["mtwv"])
    assert len(rows(tmp_path / "results/sws2012/score-3/hits.tsv")) == 12 * 72
    assert {path.name for path in tmp_path.glob("results/sws2012/*.png")} == {
        "det.png",
        "combination.png",
    }
    assert 'decision="YES"' in (tmp_path / targets[1]).read_text()


def test_every_table_of_wang_is_planned_with_shared_work(demo, tmp_path):
    layouts.write_mediaeval(tmp_path / "data/sws2011", demo)
    message = snakemake(tmp_path, "results/sws2011.tsv", status=1)
    assert (
        "research" in message and "only=gmm,asm" in message and not (tmp_path / "results").exists()
    )
    for language in ("CZ", "HU", "RU"):
        write_model(tmp_path / f"data/phnrec/PHN_{language}_SPDAT_LCRC_N1500")
    jobs = dict(
        re.findall(r"^(\w+) +(\d+)$", snakemake(tmp_path, "results/sws2011.tsv", "-n"), re.M)
    )
    # Each split has 15 first passes, and feedback adds one of the eval queries over dev.
    assert (jobs["evaluate"], jobs["detect"], jobs["train"]) == ("25", "31", "9")


def test_missing_data_is_reported_at_once(tmp_path):
    message = snakemake(tmp_path, "results/sws2012.tsv", status=1)
    assert "data/sws2012" in message and ".ecf.xml" in message and "Traceback" not in message


def test_a_mistyped_key_is_named(tmp_path):
    message = snakemake(
        tmp_path, "results/demo.tsv", status=1, tokenizers={"gmm": {"componets": 8}}
    )
    assert "`componets`. Did you mean `components`" in message and "Traceback" not in message


@pytest.mark.parametrize(("name", "column"), [("sws2013", "atwv"), ("quesst14", "map_T1")])
def test_later_benchmarks_run_on_their_layouts(demo, tmp_path, name, column):
    getattr(layouts, f"write_{name}")(tmp_path / "data" / name, demo)
    corpus = {"all_examples": True} if name == "sws2013" else {}
    snakemake(
        tmp_path,
        f"results/{name}/seg-mfcc/metrics.tsv",
        f"results/{name}.tsv",
        only="seg-mfcc",
        experiments={name: {"corpus": corpus}},
    )
    [row] = rows(tmp_path / f"results/{name}.tsv")
    assert float(row["map"]) > 0.3 and row[column]


def test_tokenizers_trained_on_timit_search_it_and_another_corpus(demo, tmp_path):
    layouts.write_timit(tmp_path / "data/timit", demo)
    shutil.copytree(demo / "eval", tmp_path / "data/other")
    small = {"units": 64, "epochs": 2, "train_on": "timit/train"}
    config = {
        "tokenizers": {
            "mlp": small,
            "mlp-gmm": {"type": "tandem", "input": "mlp", "components": 16},
        },
        "systems": {"mixed": {"streams": ["mlp", "mlp-gmm", "student"]}},
        "experiments": {"other": {"dev": None}},
    }
    targets = ["results/timit/seg-mlp/metrics.tsv", "results/other/mixed/metrics.tsv"]
    snakemake(tmp_path, *targets, **config)
    assert all(float(rows(tmp_path / path)[0]["map"]) > 0.3 for path in targets)
    assert not (tmp_path / "results/other/models/eval/mlp.h5").exists()
    assert sum(".parts/" in path for path in planned(tmp_path, "results/timit.tsv", **config)) == 35
