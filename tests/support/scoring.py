"""Metrics by brute force on a full table of trials, and builders of hits and references."""

import math
from itertools import permutations

import numpy as np
import polars as pl
from hypothesis import strategies as st

from qbe_py.annotations.labels import LABELS
from qbe_py.annotations.nist import EXCERPTS
from qbe_py.corpora.reference import Reference
from qbe_py.evaluation.outcomes import Outcomes

NO_HIT = -math.inf
HITS = ("query", "recording", "start", "end", "score")


@st.composite
def trial_tables(draw):
    """For each query, a (score, is target) for each recording, with ties and trials with no hit."""
    recordings = draw(st.integers(2, 7))
    trial = st.tuples(st.sampled_from([NO_HIT, -2.0, 0.0, 0.5, 1.0, 3.0]), st.booleans())
    row = st.lists(trial, min_size=recordings, max_size=recordings)
    table = draw(st.lists(row.filter(lambda r: any(t for _, t in r)), min_size=1, max_size=4))
    return [[*row, (draw(trial)[0], False)] for row in table]


def outcomes_of(table):
    hits = [(q, s, t) for q, row in enumerate(table) for s, t in row if s != NO_HIT]
    query, score, correct = np.array(hits, float).reshape(-1, 3).T
    targets = np.array([sum(t for _, t in row) for row in table])
    names = [f"q{number}" for number in range(len(table))]
    return Outcomes(names, targets, len(table[0]) - targets, query.astype(int), score, correct > 0)


def worst_ranking(row):
    return [target for _, target in sorted(row, key=lambda trial: (-trial[0], trial[1]))]


def average_precision(row):
    ranking = worst_ranking(row)
    return np.mean([np.mean(ranking[: i + 1]) for i, target in enumerate(ranking) if target])


def precision_at_n(row):
    ranking = worst_ranking(row)
    return np.mean(ranking[: sum(ranking)])


def error_rates(trials, threshold):
    miss = np.mean([score < threshold for score, target in trials if target])
    return miss, np.mean([score >= threshold for score, target in trials if not target])


def pooled(table):
    return [trial for row in table for trial in row]


def thresholds(table):
    return {math.inf} | {score for score, _ in pooled(table)} - {NO_HIT}


def eer(table):
    return min(max(error_rates(pooled(table), threshold)) for threshold in thresholds(table))


def twv(table, threshold, beta):
    rates = [error_rates(row, threshold) for row in table]
    return 1 - np.mean([miss + beta * false_alarm for miss, false_alarm in rates])


def mtwv(table, beta):
    return max(twv(table, threshold, beta) for threshold in thresholds(table))


def normalised_cross_entropy(posteriors, targets, prior):
    posteriors, targets = np.array(posteriors), np.array(targets)
    loss = -prior * np.log(posteriors[targets]).mean()
    loss -= (1 - prior) * np.log(1 - posteriors[~targets]).mean()
    return loss / -(prior * math.log(prior) + (1 - prior) * math.log(1 - prior))


def cnxe(table, prior):
    scores, targets = zip(*pooled(table), strict=True)
    lowest = min((score for score in scores if score != NO_HIT), default=0)
    odds = np.exp([lowest if s == NO_HIT else s for s in scores]) * prior / (1 - prior)
    return normalised_cross_entropy(odds / (1 + odds), targets, prior)


def min_cnxe(table, prior):
    """Isotonic regression by its max-min formula, over distinct scores."""
    scores, targets = map(np.array, zip(*pooled(table), strict=True))
    weights = np.where(targets, prior / targets.sum(), (1 - prior) / (~targets).sum())

    def share(low, high):
        between = (low <= scores) & (scores <= high)
        return np.average(targets[between], weights=weights[between])

    levels = set(scores)
    fitted = {
        s: max(min(share(low, high) for high in levels if high >= s) for low in levels if low <= s)
        for s in levels
    }
    return normalised_cross_entropy([fitted[score] for score in scores], targets, prior)


def best_matching(occurrences, hits):
    """The scores of the matched (midpoint, score) hits, trying every pairing with (start, end)."""
    pairings = (
        sorted(
            hit[1]
            for (start, end), hit in zip(occurrences, chosen, strict=True)
            if hit and start - 0.5 <= hit[0] <= end + 0.5
        )
        for chosen in permutations([*hits, *[None] * len(occurrences)], len(occurrences))
    )
    return max(pairings, key=lambda scores: (len(scores), sum(scores)))


def hits_of(rows, *more):
    schema = dict(zip(HITS, [pl.String] * 2 + [pl.Float64] * 3, strict=True))
    extra = {"channel": pl.Int64, "decision": pl.Boolean}
    return pl.DataFrame(rows, schema | {name: extra[name] for name in more}, orient="row")


def reference_of(words, terms, excerpts, **fields):
    return Reference(
        pl.DataFrame(words, LABELS, orient="row"),
        terms,
        pl.DataFrame(excerpts, EXCERPTS, orient="row"),
        **fields,
    )


def write_split(folder, seed, separation=2.0, scale=1.0, queries=12, recordings=150, **fields):
    """hits.tsv and reference.json of a system with Gaussian scores, and its table of trials."""
    folder.mkdir(parents=True, exist_ok=True)
    targets = np.random.default_rng(1).random((queries, recordings)) < 0.1
    scores = scale * (separation * targets + np.random.default_rng(seed).normal(size=targets.shape))
    reference = reference_of(
        [(f"r{r}", 1, 1.0, 2.0, f"word{q}") for q, r in np.argwhere(targets)],
        {f"q{q}": f"Word{q}" for q in range(queries)},
        [(f"r{r}", 1, 0.0, 5.0) for r in range(recordings)],
        **fields,
    )
    (folder / "reference.json").write_bytes(reference.json())
    hits = hits_of([(f"q{q}", f"r{r}", 1.0, 2.0, s) for (q, r), s in np.ndenumerate(scores)])
    hits.write_csv(folder / "hits.tsv", separator="\t")
    table = [list(zip(*pair, strict=True)) for pair in zip(scores, targets, strict=True)]
    return folder / "hits.tsv", folder / "reference.json", table
