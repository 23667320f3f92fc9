"""An experiment that searches by spelling, with transcripts from its other split."""

import polars as pl
import pytest

import qbe_py as qbe
from support.workflow import rows, snakemake


def test_the_workflow_finds_what_the_api_does(demo, tmp_path):
    sentences = {}
    for line in (demo / "dev/words.ctm").read_text().splitlines()[:70]:
        name, *_, word = line.split()
        sentences.setdefault(f"{demo}/dev/audio/{name}.wav", []).append(word)
    table = tmp_path / "sentences.tsv"
    table.write_text(
        "file\ttext\n" + "".join(f"{k}\t{' '.join(v)}\n" for k, v in sentences.items())
    )
    experiment = {
        "corpus": {"root": str(demo)},
        "dev": None,
        "systems": ["light"],
        "spelling": {"language": "en-us", "transcripts": "sentences.tsv"},
        "tokenizers": {"student-adapted": {"cuts": 40, "train_minutes": 1}},
    }
    config = {"data": str(tmp_path), "experiments": {"mine": experiment}}
    snakemake(tmp_path, "results/mine/light/hits.tsv", "results/mine/light/index", **config)
    hits = pl.DataFrame(rows(tmp_path / "results/mine/light/hits.tsv"))
    index = qbe.Index(tmp_path / "results/mine/light/index")
    options = {"language": "en-us", "transcripts": table}
    asked = index.search(demo / "eval/queries.tsv", top=3, **options).table
    best = hits.group_by("query", maintain_order=True).head(3)
    assert best["recording"].to_list() == asked["recording"].to_list()
    assert best["score"].cast(float).to_list() == pytest.approx(asked["score"].to_list(), abs=1e-3)


def test_a_typed_system_needs_a_language(demo, tmp_path):
    experiment = {"corpus": {"root": str(demo)}, "dev": None, "systems": ["typed"]}
    config = {"systems": {"typed": {"like": "light", "given": "typed"}}}
    config["experiments"] = {"mine": experiment}
    printed = snakemake(tmp_path, "results/mine.tsv", "--dry-run", status=1, **config)
    assert "needs `spelling: {language: CODE}`" in printed
