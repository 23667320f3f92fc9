"""Second passes. Wang's two, score combination and feedback, score regions already found."""

from collections.abc import Sequence

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.matching import kernel
from qbe_py.matching.kernel import Hits
from qbe_py.parallel import prefetched
from qbe_py.search.archive import Archive
from qbe_py.search.detection import Probe
from qbe_py.search.expansion import expand
from qbe_py.search.hits import best, by_query
from qbe_py.search.system import Feedback, System
from qbe_py.search.templates import Matcher, Template


def rescore(
    archive: Archive,
    probes: Sequence[Probe],
    hits: Hits,
    system: System,
    threads: int,
    others: Sequence[tuple[Archive, Hits]] = (),
) -> Hits:
    """All of a system's steps after its first pass. Feedback also draws on the `others`' hits."""
    if not probes:
        return hits
    if system.expansion:
        return expand(archive, probes, hits, system, threads)
    if system.combination == "score":
        hits = combine_scores(archive, [probe.template for probe in probes], hits, system, threads)
        others = ()  # Their scores are the first tokenizer's alone.
    if system.feedback:
        examples = relevance_examples([(archive, hits), *others], len(probes), system.feedback)
        hits = fuse_feedback(archive, examples, hits, system, threads)
    return hits


def combine_scores(
    archive: Archive, templates: Sequence[Template], hits: Hits, system: System, threads: int
) -> Hits:
    """Section 5.2: each tokenizer aligns the query with the first one's regions on its own."""
    examples = [[template] for template in templates]
    alone = [System((name,), prune=system.prune) for name in system.streams]
    costs = _region_costs(archive, examples, hits, alone, threads)
    rescored = hits.copy()
    rescored["cost"] = np.average(costs, axis=0, weights=list(system.shares().values()))
    return rescored


def relevance_examples(
    pools: Sequence[tuple[Archive, Hits]], queries: int, feedback: Feedback
) -> list[list[Template]]:
    """Step 1 of section 3.3.1: each query's top hits over the threshold, from all the archives."""
    examples: list[list[Template]] = []
    for lists in zip(*(by_query(hits, queries) for _, hits in pools), strict=True):
        top = [
            (cost, pool, place)
            for pool, hits in enumerate(lists)
            for _, *place, cost in best(hits, feedback.examples).tolist()
            if -cost > feedback.threshold
        ]
        chosen = sorted(top)[: feedback.examples]
        examples.append([pools[pool][0].region(*place) for _, pool, place in chosen])
    return examples


def fuse_feedback(
    archive: Archive,
    examples: Sequence[Sequence[Template]],
    hits: Hits,
    system: System,
    threads: int,
) -> Hits:
    """Steps 2 to 4: the examples score each candidate region, and count as the query does."""
    [total] = _region_costs(archive, examples, hits, [system], threads)
    counts = np.array([len(own) for own in examples], int)[hits["query"]]
    rescored = hits.copy()
    rescored["cost"] = (hits["cost"] + total) / (1 + counts)
    return rescored


def _region_costs(
    archive: Archive,
    examples: Sequence[Sequence[Template]],
    hits: Hits,
    systems: Sequence[System],
    threads: int,
) -> Floats:
    """(systems, hits): the summed whole-sequence costs of each hit against its query's examples."""
    costs = np.zeros((len(systems), len(hits)))
    matchers = [Matcher(archive, system) for system in systems]
    templates = [[matcher.joined(own) for matcher in matchers if own] for own in examples]
    order = hits["query"].astype(np.int64) << 32 | hits["span"]
    for block in prefetched(archive.blocks(int(np.max(hits["end"] - hits["start"], initial=1)))):
        for query, own in enumerate(templates):
            bounds = (query << 32 | block.recordings[[0, -1]]) + np.array([0, 1])
            rows = np.arange(*np.searchsorted(order, bounds))
            start = hits["start"][rows]
            rows = rows[(start >= block.owned[0]) & (start < block.owned[1])]
            span = hits["span"][rows] - block.recordings[0]
            shift = block.spans[span, 0] - block.offsets[span]
            regions = np.column_stack([hits["start"][rows], hits["end"][rows]]) + shift[:, None]
            for k, (frames, spans) in enumerate(own):
                streams = matchers[k].streams(frames, block.frames)
                found = kernel.search(streams, spans, regions, kernel.Whole(), threads=threads)
                costs[k, rows] = found["cost"].reshape(len(spans), len(rows)).sum(axis=0)
    return costs
