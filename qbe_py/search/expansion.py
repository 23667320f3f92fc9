"""Feedback that searches again.

A query's best hits are the word as the archive's own speakers and microphones give it, in running
speech. Their average is a better query than the one that found them.
"""

from collections.abc import Sequence

import numpy as np

from qbe_py.matching import kernel
from qbe_py.matching.kernel import Hits
from qbe_py.search.archive import Archive
from qbe_py.search.detection import Probe, detect
from qbe_py.search.hits import best, by_query, overlaps
from qbe_py.search.system import Expansion, System
from qbe_py.search.templates import Matcher, Template, blend, length


def expand(
    archive: Archive, probes: Sequence[Probe], hits: Hits, system: System, threads: int
) -> Hits:
    assert system.expansion
    matcher, expanded, used = Matcher(archive, system), [], []
    for probe, own in zip(probes, by_query(hits, len(probes)), strict=True):
        template, examples = _expanded(
            archive, matcher, probe.template, own, system, system.expansion
        )
        expanded.append(probe._replace(template=template))
        used.append(examples)
    hits = detect(archive, expanded, system, threads)
    for own, examples in zip(by_query(hits, len(probes)), used, strict=True):
        for _, recording, start, end, cost in examples.tolist():
            near = own[slice(*np.searchsorted(own["span"], [recording, recording + 1]))]
            near["cost"][2 * overlaps(near, start, end) > end - start] = cost
    return hits


def _expanded(
    archive: Archive,
    matcher: Matcher,
    query: Template,
    hits: Hits,
    system: System,
    settings: Expansion,
) -> tuple[Template, Hits]:
    """The new query, and the hits that went into it, each with its cost had it been left out.

    A hit would match an average that holds it, and so even a word that is not there would be found.
    """
    top = best(hits, settings.examples)
    if not len(top):
        return query, top
    weights = np.exp(
        (top["cost"][0] - top["cost"]) / (settings.temperature * hits["cost"].std() or 1)
    )
    weights = np.r_[settings.query_weight, weights / weights.sum()]
    regions = [archive.region(*place) for _, *place, _ in top.tolist()]
    parts = [matcher.warped(example, query) for example in (query, *regions)]
    for k, region in enumerate(regions):
        frames, spans = matcher.joined(
            [blend(parts, weights * (np.arange(len(parts)) != k + 1), query)]
        )
        whole = kernel.spans_of([length(region)])
        [hit] = kernel.search(matcher.streams(frames, region), spans, whole, system.variant())
        top["cost"][k] = min(top["cost"][k], hit["cost"])
    return blend(parts, weights, query), top
