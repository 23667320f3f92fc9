"""Wang's two second passes, score combination and feedback, which score regions already found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.matching import kernel
from qbe_py.search.archive import Archive
from qbe_py.search.blocks import read_blocks
from qbe_py.search.hits import Hits
from qbe_py.search.system import Feedback, System
from qbe_py.search.templates import Matcher, Template


class Pool(NamedTuple):
    """An archive that feedback may take examples from, and the queries' hits in it."""

    archive: Archive
    hits: Hits


def combine_scores(
    archive: Archive, templates: Sequence[Template], hits: Hits, system: System, threads: int
) -> Hits:
    """Section 5.2: each tokenizer aligns the query with the first one's regions on its own."""
    examples = [[template] for template in templates]
    alone = [System((name,), prune=system.prune) for name in system.streams]
    costs = _region_costs(archive, examples, hits, alone, threads)
    combined = np.average(costs, axis=0, weights=list(system.shares().values()))
    return replace(hits, cost=combined.astype(np.float32))


def relevance_examples(
    pools: Sequence[Pool], queries: int, feedback: Feedback
) -> list[list[Template]]:
    """Step 1 of section 3.3.1: each query's top hits over the threshold, from all the archives."""
    examples: list[list[Template]] = []
    for own_hits in zip(*(pool.hits.by_query(queries) for pool in pools), strict=True):
        passing = []
        for pool_number, hits in enumerate(own_hits):
            top = hits.best(feedback.examples)
            passing += [
                (cost, pool_number, place)
                for cost, place in zip(top.cost.tolist(), top, strict=True)
                if -cost > feedback.threshold
            ]
        chosen = sorted(passing)[: feedback.examples]
        examples.append([pools[number].archive.frames_at(place) for _, number, place in chosen])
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
    counts = np.array([len(own) for own in examples], int)[hits.query]
    return replace(hits, cost=((hits.cost + total) / (1 + counts)).astype(np.float32))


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
    joined = [[matcher.joined(own) for matcher in matchers if own] for own in examples]
    rows_by_query, hit_keys = hits.rows_by_query(len(examples)), hits.start_keys()
    recordings = archive.whole(np.unique(hits.recording))
    for pieces, stretches in read_blocks(archive, recordings, int(hits.lengths.max(initial=1))):
        owned_keys = pieces.owned().start_keys()
        bounds = [owned_keys[0], owned_keys[-1] + pieces.owned().lengths[-1]]
        for own_rows, templates in zip(rows_by_query, joined, strict=True):
            in_block = own_rows.start + np.arange(*np.searchsorted(hit_keys[own_rows], bounds))
            piece = np.searchsorted(owned_keys, hit_keys[in_block], "right") - 1
            placed = hits[in_block].shifted(stretches.spans[piece, 0] - pieces.start[piece])
            regions = np.column_stack([placed.start, placed.end])
            for k, (frames, spans) in enumerate(templates):
                streams = matchers[k].streams(frames, stretches.frames)
                found = kernel.search(streams, spans, regions, kernel.Whole(), threads=threads)
                costs[k, in_block] = found["cost"].reshape(len(spans), len(regions)).sum(axis=0)
    return costs
