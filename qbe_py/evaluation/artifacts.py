"""Reading the hits, references and tables that the workflow has written."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from qbe_py.corpora.manifest import Manifest
from qbe_py.corpora.reference import Reference
from qbe_py.corpora.rules import Rules
from qbe_py.evaluation.hits_file import known, read_hits
from qbe_py.evaluation.metrics import Judged
from qbe_py.evaluation.protocols import Submission
from qbe_py.settings import convert


def read_split(
    hits: Path, reference: Path, manifest: Path | None = None, rules: Mapping[str, Any] = {}
) -> Judged:
    """Judge hits by the reference's rules, with any of them changed by `rules`.

    The search never returns the place that an example was cut from, so that is no target.
    """
    truth = Reference.load(reference)
    truth = replace(truth, rules=convert(msgspec.to_builtins(truth.rules) | rules, Rules, "rules"))
    table = known(read_hits(hits), hits, truth)
    examples = _example_places(Manifest.load(manifest)) if manifest else None
    return Judged.of(Submission.of(table, truth, examples), truth)


def read_rows(table: Path) -> list[dict[str, Any]]:
    """The rows of one of the workflow's tables, as text."""
    return pl.read_csv(table, separator="\t", infer_schema=False, glob=False).to_dicts()


def _example_places(manifest: Manifest) -> pl.DataFrame:
    recordings = pl.DataFrame(
        [(clip.path, clip.name) for clip in manifest.recordings],
        {"path": pl.String, "recording": pl.String},
        orient="row",
    )
    examples = pl.DataFrame(
        [
            (e.path, query.name, e.start, e.end)
            for query in manifest.queries
            for e in query.examples
        ],
        {"path": pl.String, "query": pl.String, "start": pl.Float64, "end": pl.Float64},
        orient="row",
    )
    return examples.join(recordings, "path").with_columns(pl.col("end").fill_null(np.inf))
