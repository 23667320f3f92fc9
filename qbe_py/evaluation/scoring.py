"""Scoring hits files against a user's reference, by a benchmark's rules."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from qbe_py.corpora.reference import Reference
from qbe_py.corpora.rules import Rules
from qbe_py.errors import InputError
from qbe_py.evaluation.calibration import cnxe
from qbe_py.evaluation.detection import decided, maximum_twv
from qbe_py.evaluation.hits_file import known, read_hits
from qbe_py.evaluation.metrics import Judged
from qbe_py.evaluation.outcomes import Outcomes
from qbe_py.evaluation.protocols import Submission
from qbe_py.evaluation.ranking import precisions
from qbe_py.evaluation.truth import Sources, read_truth


@dataclass(frozen=True)
class Submitted:
    truth: Reference
    submissions: list[Submission]
    notes: list[str]
    """What was left out or assumed. Show them with the figures."""


@dataclass(frozen=True)
class Report:
    metrics: dict[str, float]
    by_term: pl.DataFrame
    notes: list[str]
    outcomes: Outcomes
    """Those that the rules count."""


def score(
    hits: Path,
    sources: Sources,
    rules: Rules,
    threshold: float | None = None,
    default_score: float | None = None,
) -> Report:
    """The options are those of `qbe score`: see docs/scoring.md."""
    if default_score is not None and rules.located:
        raise InputError("--default-score is for --protocol quesst, which scores every trial")
    submitted = submit([hits], sources, rules)
    [submission], notes = submitted.submissions, submitted.notes
    judged = Judged.of(submission, submitted.truth, default_score)
    outcomes, costs = judged.detections, judged.costs
    if threshold is not None:
        outcomes = replace(outcomes, decision=outcomes.score >= threshold)
    elif submission.hits.is_empty():
        outcomes = replace(outcomes, decision=outcomes.correct)
    figures, (_, best) = judged.figures(), maximum_twv(judged.curve, costs.beta)
    by_term = _by_term(judged, outcomes, best)

    metrics = {} if outcomes.decision is None else {"atwv": by_term.select(pl.mean("twv")).item()}
    metrics |= {"mtwv": figures.pop("mtwv"), "mtwv_threshold": best}
    least_cnxe = figures.pop("min_cnxe")
    if rules.protocol != "nist":
        metrics |= {"cnxe": cnxe(outcomes, costs.effective_prior), "min_cnxe": least_cnxe}
    metrics |= figures | {
        "beta": costs.beta,
        "queries": len(outcomes.queries),
        "targets": int(outcomes.targets.sum()),
    }

    notes += absent_queries(judged)
    if outcomes.decision is None:
        notes.append("no atwv, as the hits have no decisions and there is no --threshold")
    if not rules.located and (missing := sum(outcomes.unlisted())):
        notes.append(
            f"trials with no hit, which rank last: {missing}. cnxe rests on a guess, that they "
            "have the lowest score given. --default-score sets theirs."
        )
    return Report(metrics, by_term, notes, outcomes)


def submit(paths: Sequence[Path], sources: Sources, rules: Rules) -> Submitted:
    """Read hits files against one truth. Where that rests on hits, it rests on all of theirs."""
    tables, ecf, audio = [read_hits(path) for path in paths], sources.ecf, sources.audio
    truth, channelled = read_truth(pl.concat(tables, how="diagonal"), sources)
    truth = replace(truth, rules=rules)
    if not (channelled and all("channel" in table for table in tables)):
        tables = [table.drop("channel", strict=False) for table in tables]

    given = sum(map(len, tables))
    advice = ". Give --subset to leave out such hits"
    if not (ecf or audio):
        advice += ", or --ecf or --audio to list recordings that have no words"
    tables = [
        known(table, path, truth, f"{advice}.", sources.subset)
        for table, path in zip(tables, paths, strict=True)
    ]
    if not (ecf or audio):
        truth = _to_last_hit(truth, pl.concat(tables, how="diagonal"))
    submissions = [Submission.of(table, truth) for table in tables]
    if not ecf:
        # Whole recordings were searched, so a time that overruns one is not outside it.
        unbounded = submissions[0].excerpts.with_columns(end=math.inf)
        submissions = [replace(submission, excerpts=unbounded) for submission in submissions]
    return Submitted(truth, submissions, _assumptions(truth, submissions, sources, given))


def absent_queries(judged: Judged) -> list[str]:
    """A note of the queries that no figure counts, if there are any."""
    absent = sorted(set(judged.reference.terms) - set(judged.detections.queries))
    listed = ", ".join(absent[:5]) + ", ..." * (len(absent) > 5)
    note = f"queries left out, as their term never occurs: {len(absent)} ({listed})"
    return [note] if absent else []


def _to_last_hit(truth: Reference, hits: pl.DataFrame) -> Reference:
    last = hits.group_by("recording").agg(last=pl.max("end")).cast({"recording": pl.String})
    excerpts = truth.excerpts.join(last, "recording", how="left")
    excerpts = excerpts.with_columns(end=pl.max_horizontal("end", "last")).drop("last")
    return replace(truth, excerpts=excerpts)


def _by_term(judged: Judged, outcomes: Outcomes, best: float) -> pl.DataFrame:
    truth, trials, costs = judged.reference, judged.trials, judged.costs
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


def _assumptions(
    truth: Reference, submissions: list[Submission], sources: Sources, given: int
) -> list[str]:
    """Notes of the hits, of so many `given`, that are left out, and of what is guessed."""
    notes, located = [], truth.rules.located
    if unlisted := given - sum(len(submission.hits) for submission in submissions):
        notes.append(f"hits left out, as their term or recording is not listed: {unlisted}")
    searched = Submission.inside if located else Submission.touching
    if outside := sum(int((~searched(each, each.hits)).sum()) for each in submissions):
        notes.append(f"hits left out, as they are not within the searched audio: {outside}")
    if located and not (sources.ecf or sources.audio):
        notes.append(
            f"TWV rests on a guess: {submissions[0].seconds:.0f} s of speech, from each "
            "recording's last word or hit. Give --ecf or --audio."
        )
    if sources.audio and (bare := set(truth.excerpts["recording"]) - set(truth.words["recording"])):
        notes.append(f"recordings with no labelled word, taken to hold no term: {len(bare)}")
    return notes
