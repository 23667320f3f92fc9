"""Scoring a hits file against a user's reference, by either benchmark's rules."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import polars as pl

from qbe_py.annotations.labels import read_labels
from qbe_py.corpora.reference import Reference
from qbe_py.errors import InputError
from qbe_py.evaluation.calibration import cnxe, min_cnxe
from qbe_py.evaluation.costs import NIST, QUESST, Costs
from qbe_py.evaluation.detection import decided, maximum_twv, sweep
from qbe_py.evaluation.hits_file import known, read_hits
from qbe_py.evaluation.outcomes import Outcomes
from qbe_py.evaluation.protocols import Submission, by_occurrence, by_trial
from qbe_py.evaluation.ranking import precisions
from qbe_py.evaluation.truth import read_truth

Protocol = Literal["nist", "quesst"]
COSTS: dict[Protocol, Costs] = {"nist": NIST, "quesst": QUESST}


@dataclass(frozen=True)
class Report:
    metrics: dict[str, float]
    by_term: pl.DataFrame
    notes: list[str]
    """What was left out or assumed. Show them with the figures."""
    outcomes: Outcomes
    """Under the protocol."""


def score(
    hits: Path,
    reference: Path,
    *,
    terms: Path | None = None,
    ecf: Path | None = None,
    audio: Path | None = None,
    tier: str | None = None,
    protocol: Protocol = "quesst",
    costs: Costs | None = None,
    threshold: float | None = None,
    default_score: float | None = None,
    subset: bool = False,
) -> Report:
    """The options are those of `qbe score`: see docs/scoring.md."""
    costs = costs or COSTS[protocol]
    if default_score is not None and protocol == "nist":
        raise InputError("--default-score is for --protocol quesst, which scores every trial")
    words, table = read_labels(reference, tier), read_hits(hits)
    if not ecf and words["channel"].n_unique() == 1:
        # Such labels, as from a TextGrid, do not say which channel they are of.
        table = table.drop("channel", strict=False)
    truth = read_truth(table, words, reference, terms, ecf, audio)
    given = len(table)
    advice = ". Give --subset to leave out such hits"
    if not (ecf or audio):
        advice += ", or --ecf or --audio to list recordings that have no words"
    table = known(table, hits, truth, f"{advice}.", subset)
    if not (ecf or audio):
        truth = _to_last_hit(truth, table)
    submission = Submission.of(table, truth)
    del table
    if not ecf:
        # Whole recordings were searched, so a time that overruns one is not outside it.
        submission = replace(submission, excerpts=submission.excerpts.with_columns(end=math.inf))

    trials = by_trial(submission, default_score)
    outcomes = by_occurrence(submission) if protocol == "nist" else trials
    if threshold is not None:
        outcomes = replace(outcomes, decision=outcomes.score >= threshold)
    elif submission.hits.is_empty():
        outcomes = replace(outcomes, decision=outcomes.correct)
    curve = sweep(outcomes)
    mtwv, best = maximum_twv(curve, costs.beta)
    by_term = _by_term(truth, outcomes, trials, costs, best)

    metrics = {} if outcomes.decision is None else {"atwv": by_term.select(pl.mean("twv")).item()}
    metrics |= {"mtwv": mtwv, "mtwv_threshold": best}
    if protocol == "quesst":
        metrics["cnxe"] = cnxe(trials, costs.effective_prior)
        metrics["min_cnxe"] = min_cnxe(curve, costs.effective_prior)
    metrics |= by_term.select(map=pl.mean("ap"), p_at_n=pl.mean("p_at_n")).row(0, named=True)
    metrics |= {
        "eer": float((curve if outcomes is trials else sweep(trials)).pooled.eer()),
        "beta": costs.beta,
        "queries": len(outcomes.queries),
        "targets": int(outcomes.targets.sum()),
    }

    notes = _omissions(submission, outcomes, given, protocol)
    if protocol == "nist" and not (ecf or audio):
        notes.append(
            f"TWV rests on a guess: {submission.seconds:.0f} s of speech, from each recording's "
            "last word or hit. Give --ecf or --audio."
        )
    if audio and (bare := len(set(truth.excerpts["recording"]) - set(truth.words["recording"]))):
        notes.append(f"recordings with no labelled word, taken to hold no term: {bare}")
    return Report(metrics, by_term, notes, outcomes)


def _to_last_hit(truth: Reference, hits: pl.DataFrame) -> Reference:
    last = hits.group_by("recording").agg(last=pl.max("end")).cast({"recording": pl.String})
    excerpts = truth.excerpts.join(last, "recording", how="left")
    excerpts = excerpts.with_columns(end=pl.max_horizontal("end", "last")).drop("last")
    return replace(truth, excerpts=excerpts)


def _by_term(
    truth: Reference, outcomes: Outcomes, trials: Outcomes, costs: Costs, best: float
) -> pl.DataFrame:
    accepted = outcomes.score >= best if outcomes.decision is None else outcomes.decision
    found, rates = outcomes.count(accepted & outcomes.correct), decided(outcomes, accepted)
    errors = {
        "query": outcomes.queries,
        "targets": outcomes.targets,
        "correct": found,
        "false_alarms": outcomes.count(accepted) - found,
        "misses": outcomes.targets - found,
        "p_miss": rates.miss,
        "p_fa": rates.false_alarm,
        "twv": rates.twv(costs.beta),
    }
    ranking = dict(
        zip(("query", "ap", "p_at_n"), (trials.queries, *precisions(trials)), strict=True)
    )
    return (
        pl.DataFrame({"query": list(truth.terms), "term": list(truth.terms.values())})
        .join(pl.DataFrame(errors), "query", how="left")
        .join(pl.DataFrame(ranking), "query", how="left")
        .with_columns(pl.col("targets").fill_null(0))
        .sort("query")
    )


def _omissions(
    submission: Submission, outcomes: Outcomes, given: int, protocol: Protocol
) -> list[str]:
    notes = []
    if absent := sorted(set(submission.queries) - set(outcomes.queries)):
        listed = ", ".join(absent[:5]) + ", ..." * (len(absent) > 5)
        notes.append(f"queries left out, as their term never occurs: {len(absent)} ({listed})")
    if unlisted := given - len(submission.hits):
        notes.append(f"hits left out, as their term or recording is not listed: {unlisted}")
    scored = submission.inside if protocol == "nist" else submission.touching
    if outside := int((~scored(submission.hits)).sum()):
        notes.append(f"hits left out, as they are not within the searched audio: {outside}")
    if outcomes.decision is None:
        notes.append("no atwv, as the hits have no decisions and there is no --threshold")
    if protocol == "quesst" and (missing := sum(outcomes.unlisted())):
        notes.append(
            f"trials with no hit, which rank last: {missing}. cnxe rests on a guess, that they "
            "have the lowest score given. --default-score sets theirs."
        )
    return notes
