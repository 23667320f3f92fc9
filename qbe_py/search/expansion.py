"""Feedback that searches again.

A query's best hits are the word as the archive's own speakers and microphones give it, in running
speech. Their average is a better query than the one that found them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Bools
from qbe_py.matching import kernel
from qbe_py.search.archive import Archive
from qbe_py.search.copies import DOUBT, distinct
from qbe_py.search.hits import Hits
from qbe_py.search.marks import counterweight
from qbe_py.search.probe import Probe
from qbe_py.search.scanning import scan
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher, Template, blend, length

_LEAST_DEVIATION = 0.06
"""Of costs in speech. It is less only where most of an archive is something else."""
_RIGHT_MARK_WEIGHT = 0.7
"""Each confirmed hit adds this to its query's weight."""


class Expanded(NamedTuple):
    probe: Probe
    examples: Hits
    """The hits that went into it, each with the cost that it would have, had it been left out.

    A hit would match an average that holds it, and so even a word that is not there would be found.
    So would its copies, which are here too, though they did not go in.
    """


class SecondPass(NamedTuple):
    probes: Sequence[Probe]
    hits: Hits
    is_example: Bools
    """Which hits went into their own query."""


def expand(
    archive: Archive, probes: Sequence[Probe], hits: Hits, system: System, threads: int
) -> SecondPass:
    """Average each query with its best hits, and search for that."""
    expanded = [
        _with_best_hits(archive, probe, own, system)
        for probe, own in zip(probes, hits.by_query(len(probes)), strict=True)
    ]
    probes = [query.probe for query in expanded]
    second = scan(archive, probes, system, threads)
    costs, is_example = second.cost.copy(), np.zeros(len(second), bool)
    for (_, examples), rows in zip(expanded, second.rows_by_query(len(probes)), strict=True):
        near = rows.start + np.flatnonzero(np.isin(second.recording[rows], examples.recording))
        nearby = second[near]
        for example, cost in zip(examples, examples.cost, strict=True):
            same = near[2 * nearby.shared_with(example) > example.end - example.start]
            costs[same], is_example[same] = cost, True
    return SecondPass(probes, replace(second, cost=costs), is_example)


def _with_best_hits(archive: Archive, probe: Probe, hits: Hits, system: System) -> Expanded:
    settings, matcher, query = system.expansion, Matcher(archive, system), probe.template
    assert settings
    background = probe.background(hits)
    for place in probe.transcribed:
        hits = hits[2 * hits.shared_with(place) <= hits.lengths]
    best = distinct(archive, hits, settings.examples, doubt=DOUBT)
    top = hits[best.rows]
    if not len(top):
        return Expanded(probe, top)
    spread = settings.temperature * max(_LEAST_DEVIATION, background.std())
    hit_weights = np.exp((top.cost[0] - top.cost) / spread)
    query_weight = settings.query_weight + _RIGHT_MARK_WEIGHT * probe.right_marks
    frames, _, spans = archive.read(top)
    examples = [{name: own[start:end] for name, own in frames.items()} for start, end in spans]
    wrong, wrong_weights = counterweight(archive, probe.wrong, query, system)
    parts = [*(matcher.warped(one, query) for one in (*examples, query)), *wrong]
    weights = np.r_[hit_weights / hit_weights.sum(), query_weight, wrong_weights]
    costs = top.cost.copy()
    for k, example in enumerate(examples):
        without_it = np.where(np.arange(len(weights)) == k, 0, weights)
        without_it[len(weights) - len(wrong) :] *= without_it[: len(examples)].sum()
        costs[k] = min(costs[k], _cost(blend(parts, without_it, query), example, matcher, system))
    with_copies = hits[np.r_[best.rows, best.copies]]
    return Expanded(
        probe._replace(template=blend(parts, weights, query)),
        replace(with_copies, cost=np.r_[costs, costs[best.originals]]),
    )


def _cost(query: Template, example: Template, matcher: Matcher, system: System) -> float:
    frames, query_span = matcher.joined([query])
    whole = kernel.spans_of([length(example)])
    [hit] = kernel.search(matcher.streams(frames, example), query_span, whole, system.variant())
    return hit["cost"]
