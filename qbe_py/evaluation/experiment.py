"""The workflow's evaluation stages, from files to files, by the rules in the split's reference.

A `manifest` is needed only where queries are cut from the searched recordings: see `read_split`.
"""

import logging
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
from qbe_py.errors import InputError
from qbe_py.evaluation.bootstrap import interval
from qbe_py.evaluation.calibration import Calibration, calibrate, cnxe
from qbe_py.evaluation.comparison import Difference, differences
from qbe_py.evaluation.detection import decided
from qbe_py.evaluation.hits_file import known, read_hits
from qbe_py.evaluation.metrics import Judged
from qbe_py.evaluation.protocols import Submission
from qbe_py.evaluation.scoring import absent_queries, submit
from qbe_py.evaluation.truth import Sources
from qbe_py.export.nist import Kind, write_detections
from qbe_py.files import replacing
from qbe_py.settings import convert

METRICS = ("map", "p_at_n", "eer", "mtwv", "atwv", "cnxe", "min_cnxe")
log = logging.getLogger(__name__)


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


def compare(
    hits_a: str | Path,
    hits_b: str | Path,
    reference: str | Path | None = None,
    manifest: str | Path | None = None,
    *,
    terms: str | Path | None = None,
    ecf: str | Path | None = None,
    audio: str | Path | None = None,
    tier: str | None = None,
    subset: bool = False,
    **rules: Any,
) -> dict[str, Difference]:
    """Each figure of the first system less the second's, with an interval and a p-value.

    The systems are hits files, or the workflow's folders results/EXPERIMENT/SYSTEM, which need no
    `reference`. That is the workflow's reference.json, or labels in any form that `qbe score`
    reads. The options are that command's, and `rules` are `protocol`, `cost_miss`, `cost_fa` and
    `prior`.
    """
    paths = [_hits_of(Path(given).expanduser()) for given in (hits_a, hits_b)]
    truth = _path(reference) or _reported_reference(paths)
    sources = Sources(truth, _path(terms), _path(ecf), _path(audio), tier, subset)
    rules = {key: value for key, value in rules.items() if value is not None}
    if truth.suffix == ".json":
        if sources != Sources(truth):
            raise InputError(f"{truth}: holds the whole truth. To give your own, add --reference")
        queries = _path(manifest) or truth.with_name("queries.json")
        first, second = (
            read_split(path, truth, queries if manifest or queries.exists() else None, rules)
            for path in paths
        )
        notes = []
    else:
        chosen = convert({"protocol": "nist" if ecf else "quesst"} | rules, Rules, "compare")
        submitted = submit(paths, sources, chosen)
        first, second = (Judged.of(each, submitted.truth) for each in submitted.submissions)
        notes = submitted.notes
    for path, judged in zip(paths, (first, second), strict=True):
        if unanswered := len(judged.trials.queries) - len(np.unique(judged.trials.query)):
            notes.append(f"{path}: queries with no hit, which count as missed: {unanswered}")
    if first.reference.synthetic:
        notes.append("the speech is synthetic")
    for note in (*notes, *absent_queries(first)):
        log.warning(note)
    return differences(first, second)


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


def write_table(rows: list[dict[str, Any]], out: Path) -> None:
    with replacing(out) as scratch:
        table = pl.DataFrame(rows, infer_schema_length=None)
        table.write_csv(scratch, separator="\t", float_precision=4)


def _path(given: str | Path | None) -> Path | None:
    return None if given is None else Path(given).expanduser()


def _hits_of(system: Path) -> Path:
    hits = system / "hits.tsv" if system.is_dir() else system
    if not hits.is_file():
        raise InputError(f"{hits}: no such file. The workflow makes a system's with `qbe run`")
    return hits


def _reported_reference(hits: list[Path]) -> Path:
    """The reference against which the workflow scores these hits files."""
    references = []
    for path in hits:
        experiment = path.resolve().parent.parent
        if path.name != "hits.tsv" or not (experiment / "manifests").is_dir():
            raise InputError(f"{path}: is not from the workflow. Give the truth with --reference")
        # Every system of an experiment is reported on the same split.
        scored = sorted(experiment.glob("*/metrics.tsv"), key=lambda file: file.stat().st_mtime)
        if not scored or not (split := read_rows(scored[-1])[0].get("split")):
            raise InputError(f"{path}: not scored yet. Run `qbe run {path.parent}/metrics.tsv`")
        references.append(experiment / "manifests" / split / "reference.json")
    if references[0].read_bytes() != references[1].read_bytes():
        raise InputError(
            f"{hits[0]} and {hits[1]} are scored against different references, so they cannot be "
            "paired"
        )
    return references[0]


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
    return row | {"queries": len(outcomes.queries)}
