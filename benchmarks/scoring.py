"""A made-up system's output for every trial of a real ground truth, to time `qbe score` on."""

from pathlib import Path

import numpy as np
import polars as pl

from qbe_py.annotations.marks import read_rttm
from qbe_py.annotations.nist import read_ecf, read_terms
from qbe_py.evaluation.occurrences import find_occurrences
from qbe_py.export.nist import write_detections
from qbe_py.export.table import write_tsv

SEPARATION = 2.5
"""Standard deviations between the scores of targets and of other trials."""


def write_trials(truth: Path, folder: Path) -> dict[str, list[str]]:
    """Write seeded scores as `tsv` and as `stdlist`, and give what follows `qbe score` for each.

    `truth` is a folder with one ECF, term list and RTTM, as QUESST distributes them.
    """
    ecf, terms, rttm = (next(truth.glob(p)) for p in ("*.ecf.xml", "*.tlist.xml", "*.rttm"))
    texts = read_terms(terms)
    queries = pl.Series("query", list(texts), pl.Categorical)
    excerpts = read_ecf(ecf).select(pl.col("recording").cast(pl.Categorical), "start", "end")
    found = find_occurrences(read_rttm(rttm), list(texts.values()))
    targets = found.select(
        queries.gather(found["query"]), pl.col("recording").cast(pl.Categorical), target=1
    )
    trials = queries.to_frame().join(excerpts, how="cross", maintain_order="left_right")
    trials = trials.join(targets.unique(), ["query", "recording"], "left", maintain_order="left")
    noise = np.random.default_rng(0).standard_normal(len(trials))
    ratios = SEPARATION * (SEPARATION * (trials["target"].fill_null(0) - 0.5) + pl.Series(noise))
    hits = trials.drop("target").with_columns(score=ratios.round(6), decision=ratios > 2.5)

    files = {"tsv": folder / "trials.tsv", "stdlist": folder / "trials.stdlist.xml"}
    write_detections(hits, files["stdlist"], "stdlist", list(texts))
    write_tsv(hits.cast({pl.Categorical: pl.String}), files["tsv"])
    options = ["--reference", rttm, "--ecf", ecf, "--terms", terms, "--protocol", "quesst"]
    return {form: [str(part) for part in (file, *options)] for form, file in files.items()}
