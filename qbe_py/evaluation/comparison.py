"""The paired differences of two systems on the same queries."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.corpora.rules import Rules
from qbe_py.errors import InputError
from qbe_py.evaluation.artifacts import read_rows, read_split
from qbe_py.evaluation.bootstrap import interval
from qbe_py.evaluation.metrics import Judged
from qbe_py.evaluation.scoring import absent_queries, submit
from qbe_py.evaluation.truth import Sources
from qbe_py.settings import convert

REPLICATES = 10_000
"""Enough that a p-value near 0.05 is within about 0.005 of its limit."""
log = logging.getLogger(__name__)


class Estimate(NamedTuple):
    """A value, with its 95% interval."""

    value: float
    low: float
    high: float


class Difference(Estimate):
    """The first system's figure less the second's. It unpacks as its `Estimate`."""

    a: float
    b: float
    """The two systems' own figures."""
    p: float
    """Two-sided, for the hypothesis that the systems are equally good."""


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


def differences(first: Judged, second: Judged) -> dict[str, Difference]:
    """By a bootstrap that draws the same queries for both systems."""
    figures_a, figures_b = first.figures(), second.figures()
    replicates_a, replicates_b = first.replicates(REPLICATES), second.replicates(REPLICATES)
    found = {}
    for name in replicates_a:
        gains = replicates_a[name] - replicates_b[name]
        found[name] = difference = Difference(figures_a[name] - figures_b[name], *interval(gains))
        difference.a, difference.b = figures_a[name], figures_b[name]
        difference.p = p_value(gains, len(first.trials.queries))
    return found


def p_value(gains: Floats, queries: int) -> float:
    """Twice the share of the replicates on the rarer side of 0, where ties count for both sides.

    A bootstrap of a few queries is too sure of itself, so the value is never under the chance
    that they all fall the same way.
    """
    rarer = min((gains <= 1e-12).sum(), (gains >= -1e-12).sum())
    return float(min(1, 2 * max((rarer + 1) / (len(gains) + 1), 0.5**queries)))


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
