"""The workflow's evaluation stages, from files to files, on query-recording trials.

A `manifest` is needed only where queries are cut from the searched recordings: see `read_split`.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from qbe_py.corpora.manifest import Manifest
from qbe_py.corpora.reference import Reference
from qbe_py.errors import InputError
from qbe_py.evaluation.bootstrap import interval, replicates, resamples
from qbe_py.evaluation.calibration import Calibration, calibrate, cnxe, min_cnxe
from qbe_py.evaluation.costs import QUESST
from qbe_py.evaluation.detection import decided, maximum_twv, sweep
from qbe_py.evaluation.hits_file import known, read_hits
from qbe_py.evaluation.outcomes import Outcomes
from qbe_py.evaluation.protocols import Submission, by_trial
from qbe_py.evaluation.ranking import precisions
from qbe_py.export.nist import Kind, write_detections
from qbe_py.files import replacing

METRICS = ("map", "p_at_n", "eer", "mtwv", "atwv", "cnxe", "min_cnxe")


class Judged(NamedTuple):
    reference: Reference
    trials: Outcomes


class Difference(NamedTuple):
    """The first system's figure less the second's, with a 95% interval."""

    value: float
    low: float
    high: float


def evaluate(
    hits: Path,
    reference: Path,
    out: Path,
    dev_hits: Path | None = None,
    dev_reference: Path | None = None,
    manifest: Path | None = None,
    dev_manifest: Path | None = None,
) -> None:
    """Write metrics.tsv: a row whose `type` is `all`, then one for each type of query."""
    truth, trials = read_split(hits, reference, manifest)
    calibration = None
    if dev_hits and dev_reference:
        calibration = calibrate(read_split(dev_hits, dev_reference, dev_manifest).trials, QUESST)
    kinds = [(kind, np.isin(trials.queries, names)) for kind, names in truth.kinds.items()]
    parts = [("all", trials), *((kind, trials.of(keep)) for kind, keep in kinds if keep.any())]
    speech = "synthetic" if truth.synthetic else "real"
    rows = [{"type": kind, **_figures(part, calibration), "speech": speech} for kind, part in parts]
    _write(pl.DataFrame(rows), out)


def write_decisions(
    hits: Path,
    reference: Path,
    out: Path,
    kind: Kind,
    dev_hits: Path | None = None,
    dev_reference: Path | None = None,
    dev_manifest: Path | None = None,
) -> None:
    """Write a stdlist or kwslist of log-likelihood ratios and decisions, both fitted on dev."""
    if not (dev_hits and dev_reference):
        raise InputError(f"{out}: decisions are fitted on a dev split, and the experiment has none")
    calibration = calibrate(read_split(dev_hits, dev_reference, dev_manifest).trials, QUESST)
    truth = Reference.load(reference)
    table = known(read_hits(hits), hits, truth)
    if "channel" not in table:
        channels = truth.excerpts.group_by(pl.col("recording").cast(pl.Categorical))
        table = table.join(channels.agg(pl.min("channel")), "recording", maintain_order="left")
    scores = table["score"].to_numpy()
    table = table.with_columns(
        score=calibration.log_likelihood_ratios(scores), decision=scores >= calibration.threshold
    )
    write_detections(table, out, kind, list(truth.terms))


def tabulate(metrics: Mapping[str, Path], out: Path) -> None:
    """Write one row a system: its `all` row, then each type's figures as `map_T1` and so on."""
    rows = []
    for system, path in metrics.items():
        overall, *kinds = pl.read_csv(path, separator="\t", infer_schema=False).to_dicts()
        del overall["type"]
        by_kind = {f"{name}_{kind['type']}": kind[name] for kind in kinds for name in METRICS}
        rows.append({"system": system, **overall, **by_kind})
    _write(pl.DataFrame(rows, infer_schema_length=None), out)


def compare(
    hits_a: Path, hits_b: Path, reference: Path, manifest: Path | None = None
) -> dict[str, Difference]:
    """Differences in `map`, `p_at_n`, `eer` and `mtwv`, by a paired bootstrap over queries."""
    first, second = (read_split(hits, reference, manifest).trials for hits in (hits_a, hits_b))
    draws = resamples(len(first.queries))
    a, b = (replicates(trials, QUESST.beta, draws) for trials in (first, second))
    whole_a, whole_b = _threshold_free(first), _threshold_free(second)
    return {
        name: Difference(whole_a[name] - whole_b[name], *interval(a[name] - b[name])) for name in a
    }


def read_split(hits: Path, reference: Path, manifest: Path | None = None) -> Judged:
    """The search never returns the place that an example was cut from, so it is no target."""
    truth = Reference.load(reference)
    table = known(read_hits(hits), hits, truth)
    examples = _example_places(Manifest.load(manifest)) if manifest else None
    return Judged(truth, by_trial(Submission.of(table, truth, examples)))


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


def _threshold_free(trials: Outcomes) -> dict[str, float]:
    average, at_n = precisions(trials)
    curve = sweep(trials)
    return {
        "map": float(average.mean()),
        "p_at_n": float(at_n.mean()),
        "eer": float(curve.pooled.eer()),
        "mtwv": maximum_twv(curve, QUESST.beta)[0],
        "min_cnxe": min_cnxe(curve, QUESST.effective_prior),
    }


def _figures(trials: Outcomes, calibration: Calibration | None) -> dict[str, Any]:
    row: dict[str, Any] = dict.fromkeys(METRICS) | _threshold_free(trials)
    if calibration:
        accepted = trials.score >= calibration.threshold
        row["atwv"] = float(decided(trials, accepted).twv(QUESST.beta).mean())
        ratios = replace(trials, score=calibration.log_likelihood_ratios(trials.score))
        row["cnxe"] = cnxe(ratios, QUESST.effective_prior)
    for name, values in replicates(trials, QUESST.beta, resamples(len(trials.queries))).items():
        row[f"{name}_low"], row[f"{name}_high"] = interval(values)
    return row | {"queries": len(trials.queries)}


def _write(table: pl.DataFrame, out: Path) -> None:
    with replacing(out) as scratch:
        table.write_csv(scratch, separator="\t", float_precision=4)
