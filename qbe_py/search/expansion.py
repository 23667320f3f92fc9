"""Feedback that searches again.

A query's best hits are the word as the archive's own speakers and microphones give it, in running
speech. Their average is a better query than the one that found them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qbe_py.matching import kernel
from qbe_py.search.archive import Archive
from qbe_py.search.hits import Hits
from qbe_py.search.probe import Probe
from qbe_py.search.scanning import scan
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher, Template, blend, length


class Expanded(NamedTuple):
    probe: Probe
    examples: Hits
    """The hits that went into it, each with the cost that it would have, had it been left out.

    A hit would match an average that holds it, and so even a word that is not there would be found.
    """


def expand(
    archive: Archive, probes: Sequence[Probe], hits: Hits, system: System, threads: int
) -> Hits:
    """Average each query with its best hits, and search for that."""
    expanded = [
        _with_best_hits(archive, probe, own, system)
        for probe, own in zip(probes, hits.by_query(len(probes)), strict=True)
    ]
    second = scan(archive, [query.probe for query in expanded], system, threads)
    costs = second.cost.copy()
    for query, rows in zip(expanded, second.rows_by_query(len(probes)), strict=True):
        near = rows.start + np.flatnonzero(
            np.isin(second.recording[rows], query.examples.recording)
        )
        for example, cost in zip(query.examples, query.examples.cost, strict=True):
            is_example = 2 * second[near].shared_with(example) > example.end - example.start
            costs[near[is_example]] = cost
    return replace(second, cost=costs)


def _with_best_hits(archive: Archive, probe: Probe, hits: Hits, system: System) -> Expanded:
    settings, matcher, query = system.expansion, Matcher(archive, system), probe.template
    assert settings
    top = hits.best(settings.examples)
    if not len(top):
        return Expanded(probe, top)
    spread = settings.temperature * probe.background(hits).std() or 1
    hit_weights = np.exp((top.cost[0] - top.cost) / spread)
    weights = np.r_[settings.query_weight, hit_weights / hit_weights.sum()]
    examples = [archive.frames_at(place) for place in top]
    warped = [matcher.warped(example, query) for example in (query, *examples)]
    costs = top.cost.copy()
    for k, example in enumerate(examples):
        without_it = np.where(np.arange(len(weights)) == k + 1, 0, weights)
        costs[k] = min(costs[k], _cost(blend(warped, without_it, query), example, matcher, system))
    return Expanded(
        probe._replace(template=blend(warped, weights, query)), replace(top, cost=costs)
    )


def _cost(query: Template, example: Template, matcher: Matcher, system: System) -> float:
    frames, query_span = matcher.joined([query])
    whole = kernel.spans_of([length(example)])
    [hit] = kernel.search(matcher.streams(frames, example), query_span, whole, system.variant())
    return hit["cost"]
