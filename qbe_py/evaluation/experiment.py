"""The workflow's evaluation stages, from files to files, by the rules in the split's reference.

A `manifest` is needed only where queries are cut from the searched recordings: see `read_split`.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from qbe_py.corpora.reference import Reference
from qbe_py.errors import InputError
from qbe_py.evaluation.artifacts import read_rows
from qbe_py.evaluation.artifacts import read_split as read_split
from qbe_py.evaluation.bootstrap import interval
from qbe_py.evaluation.calibration import Calibration, calibrate, cnxe
from qbe_py.evaluation.comparison import compare as compare
from qbe_py.evaluation.detection import decided
from qbe_py.evaluation.hits_file import known, read_hits
from qbe_py.evaluation.metrics import Judged
from qbe_py.export.nist import Kind, write_detections
from qbe_py.files import replacing

METRICS = ("map", "p_at_n", "eer", "mtwv", "atwv", "cnxe", "min_cnxe")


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
    judged, calibration = read_split(hits, reference, manifest), None
    if dev_hits and dev_reference:
        calibration = _calibration(read_split(dev_hits, dev_reference, dev_manifest))
    truth = judged.reference
    parts = {"all": judged} | {kind: judged.among(names) for kind, names in truth.kinds.items()}
    method = {
        "speech": "synthetic" if truth.synthetic else "real",
        "protocol": truth.rules.protocol,
        "beta": judged.costs.beta,
        "split": reference.parent.name,
    }
    rows = [
        {"type": k, **_figures(part, calibration), **method} for k, part in parts.items() if part
    ]
    write_table(rows, out)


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
    calibration = _calibration(read_split(dev_hits, dev_reference, dev_manifest))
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


def tabulate(
    metrics: Mapping[str, Path], out: Path, settings: Mapping[str, dict[str, str]] = {}
) -> None:
    """Write one row a system, which ends with any `settings` that are given for it."""
    rows = [
        {"system": system, **row_of(path), **settings.get(system, {})}
        for system, path in metrics.items()
    ]
    write_table(rows, out)


def row_of(metrics: Path) -> dict[str, Any]:
    """A system's `all` row, then each type's figures as `map_T1` and so on."""
    overall, *kinds = read_rows(metrics)
    del overall["type"]
    return overall | {f"{name}_{kind['type']}": kind[name] for kind in kinds for name in METRICS}


def write_table(rows: list[dict[str, Any]], out: Path) -> None:
    with replacing(out) as scratch:
        table = pl.DataFrame(rows, infer_schema_length=None)
        table.write_csv(scratch, separator="\t", float_precision=4)


def _calibration(dev: Judged) -> Calibration:
    return calibrate(dev.detections, dev.costs)


def _figures(judged: Judged, calibration: Calibration | None) -> dict[str, Any]:
    row: dict[str, Any] = dict.fromkeys(METRICS) | judged.figures()
    outcomes, costs = judged.detections, judged.costs
    if calibration:
        accepted = outcomes.score >= calibration.threshold
        row["atwv"] = float(decided(outcomes, accepted).twv(costs.beta).mean())
        ratios = replace(outcomes, score=calibration.log_likelihood_ratios(outcomes.score))
        row["cnxe"] = cnxe(ratios, costs.effective_prior)
    for name, values in judged.replicates().items():
        row[f"{name}_low"], row[f"{name}_high"] = interval(values)
    return row | judged.trust() | {"queries": len(outcomes.queries)}
