"""The two ways to judge hits: by query and recording (QUESST), or by occurrence (NIST)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from qbe_py.arrays import Bools
from qbe_py.corpora.reference import Reference
from qbe_py.errors import InputError
from qbe_py.evaluation.matching import match
from qbe_py.evaluation.occurrences import ROUNDING, find_occurrences
from qbe_py.evaluation.outcomes import Outcomes

MIDPOINT_SLACK = 0.5
"""Seconds by which a hit's midpoint may lie outside an occurrence."""


@dataclass(frozen=True)
class Submission:
    """Hits beside the truth, with numbers for names.

    A `place` is one channel of a recording, or all its channels when the hits name none.
    """

    queries: list[str]
    places: int
    seconds: float
    excerpts: pl.DataFrame
    """place, start, end."""
    occurrences: pl.DataFrame
    """query, place, start, end."""
    hits: pl.DataFrame
    """query, place (-1 on a channel that is not searched), start, end, score, and perhaps
    decision and probability."""

    @classmethod
    def of(
        cls, hits: pl.DataFrame, reference: Reference, examples: pl.DataFrame | None = None
    ) -> "Submission":
        """`hits` name only the reference's queries and recordings: see `hits_file.known`.

        `examples` (query, recording, start, end) are the places that queries were cut from.
        """
        queries = sorted(reference.terms)
        place = ["recording", "channel"] if "channel" in hits.columns else ["recording"]
        places = reference.excerpts.select(place).unique().sort(place)
        places = places.with_columns(place=pl.int_range(pl.len(), dtype=pl.Int32))
        terms = [reference.terms[query] for query in queries]
        occurrences = find_occurrences(reference.words, terms, reference.keep_case)
        occurrences = occurrences.join(reference.excerpts, ["recording", "channel"], how="semi")
        query = pl.col("query").cast(pl.Enum(queries)).to_physical().cast(pl.Int32)
        if examples is not None:
            occurrences = _elsewhere(occurrences, examples.with_columns(query))
        numbered = hits.lazy().join(
            places.lazy().cast({name: hits.schema[name] for name in place}),
            place,
            how="left",
            maintain_order="left",
        )
        return cls(
            queries,
            len(places),
            _seconds(reference.excerpts),
            reference.excerpts.join(places, place).select("place", "start", "end"),
            occurrences.join(places, place).select("query", "place", "start", "end"),
            numbered.select(
                query,
                pl.col("place").fill_null(-1),
                pl.col("^(start|end|score|decision|probability)$"),
            ).collect(),
        )

    def touching(self, spans: pl.DataFrame) -> Bools:
        """Which spans overlap an excerpt."""
        return self._reaching(spans["place"], spans["end"], spans["start"])

    def inside(self, spans: pl.DataFrame) -> Bools:
        """Which spans lie wholly in an excerpt."""
        return self._reaching(spans["place"], spans["start"], spans["end"])

    def _reaching(self, place: pl.Series, begun: pl.Series, until: pl.Series) -> Bools:
        """Whether some excerpt of each place starts by `begun` and lasts to `until`."""
        excerpts = self.excerpts.sort("place", "start")
        excerpts = excerpts.with_columns(pl.col("end").cum_max().over("place"))
        starts = _keys(excerpts["place"], excerpts["start"] - ROUNDING)
        last = np.searchsorted(starts, _keys(place, begun), side="right") - 1
        return (
            (last >= 0)
            & (excerpts["place"].to_numpy()[last] == place.to_numpy())
            & ((excerpts["end"] + ROUNDING).to_numpy()[last] >= until.to_numpy())
        )


def by_trial(submission: Submission, default_score: float | None = None) -> Outcomes:
    """A trial is a query in a place. It has its best hit's score, and is YES if any hit is."""
    trial = (pl.col("query").cast(pl.Int64) * submission.places + pl.col("place")).alias("trial")
    occurrences = submission.occurrences.filter(submission.touching(submission.occurrences))
    relevant = np.unique(occurrences.select(trial)["trial"].to_numpy())
    targets = np.bincount(relevant // submission.places, minlength=len(submission.queries))

    hits = submission.hits.select(trial, pl.col("^(score|decision)$"))
    hits = hits.filter(submission.touching(submission.hits))
    if default_score is not None:
        trials = pl.int_range(len(targets) * submission.places, eager=True).alias("trial")
        missing = trials.to_frame().join(hits, "trial", how="anti")
        missing = missing.with_columns(score=float(default_score), decision=False)
        hits = pl.concat([hits, missing.select(hits.columns)])
    # Sorting on one integer takes far less memory than grouping by it.
    hits = hits.sort("trial")
    first = np.flatnonzero(np.diff(hits["trial"].to_numpy(), prepend=-1))
    trials = hits["trial"][first]
    best = {name: np.maximum.reduceat(hits[name].to_numpy(), first) for name in hits.columns[1:]}
    outcomes = Outcomes(
        submission.queries,
        targets,
        submission.places - targets,
        (trials // submission.places).cast(pl.Int32).to_numpy(),
        best["score"],
        trials.is_in(relevant.tolist()).to_numpy(),
        best.get("decision"),
    )
    return _occurring(outcomes)


def by_occurrence(submission: Submission, astride: bool = False) -> Outcomes:
    """Hits and occurrences pair one to one, and there is one trial a second.

    Those that lie across an excerpt's edge count only if `astride`.
    """
    searched = submission.touching if astride else submission.inside
    occurrences = submission.occurrences.filter(searched(submission.occurrences))
    targets = np.bincount(occurrences["query"].to_numpy(), minlength=len(submission.queries))
    trials = round(submission.seconds)
    if trials <= targets.max():
        raise InputError(
            f"{trials} s of speech is too little for NIST's one trial a second: "
            f"'{submission.queries[targets.argmax()]}' occurs {targets.max()} times"
        )

    group = (pl.col("query").cast(pl.Int64) * submission.places + pl.col("place")).alias("group")
    midpoint = ((pl.col("start") + pl.col("end")) / 2).alias("midpoint")
    hits = submission.hits.select("query", group, midpoint, pl.col("^(score|decision)$"))
    hits = hits.filter(searched(submission.hits)).sort("query", maintain_order=True)
    occurrences = occurrences.with_columns(group)
    # Of millions of hits, few are in a recording that holds their term.
    near = (
        hits.with_row_index("row")
        .filter(pl.col("group").is_in(occurrences["group"].implode()))
        .sort("group", "midpoint")
    )
    midpoints, slack = _keys(near["group"], near["midpoint"]), MIDPOINT_SLACK + 1e-9
    first = np.searchsorted(midpoints, _keys(occurrences["group"], occurrences["start"] - slack))
    last = np.searchsorted(midpoints, _keys(occurrences["group"], occurrences["end"] + slack))
    merit = [name for name in ("score", "decision") if name in near]
    preference = near.select(pl.arg_sort_by(merit, descending=True))[:, 0].to_numpy()
    correct = np.zeros(len(hits), bool)
    correct[near["row"].to_numpy()] = match(first, last, preference)
    outcomes = Outcomes(
        submission.queries,
        targets,
        trials - targets,
        hits["query"].to_numpy(),
        hits["score"].to_numpy(),
        correct,
        hits["decision"].to_numpy() if "decision" in hits.columns else None,
    )
    return _occurring(outcomes)


def _occurring(outcomes: Outcomes) -> Outcomes:
    """A query whose term never occurs has no miss rate, so both protocols leave it out."""
    if not outcomes.targets.any():
        raise InputError(
            f"no query's term occurs in the reference (the first query is '{outcomes.queries[0]}')."
            " Check that terms are spelled as its labels are, and that it covers these recordings."
        )
    return outcomes.of(outcomes.targets > 0)


def _elsewhere(occurrences: pl.DataFrame, examples: pl.DataFrame) -> pl.DataFrame:
    """Less each query's own: those that share most of their time, or the example's, with it."""
    start, end, cut_start, cut_end = map(pl.col, ("start", "end", "start_right", "end_right"))
    shared = pl.min_horizontal(end, cut_end) - pl.max_horizontal(start, cut_start)
    own = occurrences.join(examples, ["query", "recording"]).filter(
        2 * shared >= pl.min_horizontal(end - start, cut_end - cut_start)
    )
    return occurrences.join(own, occurrences.columns, how="anti")


def _seconds(excerpts: pl.DataFrame) -> float:
    """The duration of the speech, as KWSEval counts it.

    An excerpt ends where its recording's next one starts, on any channel, so that a stretch counts
    once. One side of a split telephone call counts half.
    """
    end = pl.min_horizontal("end", pl.col("start").shift(-1).over("recording"))
    share = pl.when("halved").then(0.5).otherwise(1) if "halved" in excerpts else 1
    ordered = excerpts.sort("recording", "start", "end")
    return ordered.select(((end - pl.col("start")) * share).sum()).item()


def _keys(group: pl.Series, time: pl.Series) -> np.ndarray:
    """NumPy orders complex numbers by real part first, so one search serves every group."""
    keys = np.empty(len(group), np.complex128)
    keys.real, keys.imag = group.to_numpy(), time.to_numpy()
    return keys
