"""What the rescorer is told of a query's few best hits, from their frames."""

from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.matching import kernel
from qbe_py.matching.frames import Frames
from qbe_py.matching.vectors import unit
from qbe_py.search.evidence import Evidence, leaders_weights
from qbe_py.search.hits import Hits
from qbe_py.search.surroundings import Surroundings

_SEQUEL = np.arange(3, 12, 2)
"""The frames after a hit's end that stand for what follows it."""
_ACROSS_AN_EDGE = np.array([-2, 1])
_ENDING_FRAMES = 5
_NO_NEIGHBOUR = 0.15
"""The weight of having no neighbour, beside the squared cosines of those that a hit has."""


class _Aligned(NamedTuple):
    """Hits on their query's time axis."""

    frames: Floats
    """(hits, query frames, dimensions)"""
    cosines: Floats
    """(hits, query frames): of each frame with the query's."""
    whole: Floats
    """(hits,): the mean cosine along a path that skips no frame of the hit, as the search may."""


def close_evidence(
    around: Surroundings, hits: Hits, query: Frames, first_similarities: Floats
) -> Evidence:
    """The inputs for each of the hits, which are the best that the query found, best first."""
    aligned = _aligned(unit(query.dense()), around, hits)
    similarity = aligned.cosines.mean(axis=1)
    lead = aligned.cosines - aligned.cosines.mean(axis=0)
    sequels = unit(around.directions(hits.end[:, None] + _SEQUEL).sum(axis=1))
    leaders = leaders_weights((first_similarities + 1 - hits.cost) / 2)
    coherence = np.linalg.norm(aligned.frames.mean(axis=1), axis=1)
    continuity = _continuity(around, hits.start) + _continuity(around, hits.end)
    return {
        # This is what a hit gains by its own part in the query, and loses by any penalty.
        "path similarity": similarity - (1 - hits.cost),
        "whole similarity": aligned.whole - similarity,
        # A near miss matches well in one part and badly in another.
        "unevenness": aligned.cosines.std(axis=1),
        "own unevenness": lead.std(axis=1),
        "ending": lead[:, -_ENDING_FRAMES:].mean(axis=1) - lead.mean(axis=1),
        # These tell a whole word from a part of a longer one, or of two.
        "same sequel": _mean_of_others(sequels @ sequels.T, leaders),
        "continuity at edges": continuity - continuity.mean(),
        "coherence": coherence - coherence.mean(),
        **_company(aligned.frames, first_similarities),
    }


def _aligned(query: Floats, around: Surroundings, hits: Hits) -> _Aligned:
    frames = around.directions_inside(hits)
    cosines = query @ frames.T
    distances, query_frames = 1 - cosines, np.arange(len(query) + 1)
    matched, whole = np.empty((len(hits), len(query)), np.int64), np.empty(len(hits))
    for number, (start, end) in enumerate(kernel.spans_of(hits.lengths).tolist()):
        rows, columns = kernel.warping_path(distances[:, start:end])
        firsts, columns = rows.searchsorted(query_frames), columns + start
        matched[number] = columns[(firsts[:-1] + firsts[1:] - 1) // 2]
        whole[number] = cosines[rows, columns].sum() / len(rows)
    return _Aligned(frames[matched], cosines[query_frames[:-1], matched], whole)


def _company(frames: Floats, first_similarities: Floats) -> Evidence:
    """Which other hits each is like: the lesser half, or those that the first pass found good."""
    vectors = frames.reshape(len(frames), -1) / np.float32(np.sqrt(frames.shape[1]))
    is_lesser = np.arange(len(vectors)) >= len(vectors) // 2
    particular = unit(vectors - vectors[is_lesser].mean(axis=0))
    nearness = np.maximum(particular @ particular.T, 0) ** 2
    np.fill_diagonal(nearness, 0)
    goodness = first_similarities - np.median(first_similarities)
    return {
        "neighbours": nearness @ goodness / (nearness.sum(axis=1) + _NO_NEIGHBOUR),
        "likeness to lesser hits": _mean_of_others(vectors @ vectors.T, is_lesser.astype(float)),
    }


def _continuity(around: Surroundings, edges: Ints) -> Floats:
    """The cosine of the frames on the two sides of each hit's edge."""
    pairs = around.directions(edges[:, None] + _ACROSS_AN_EDGE)
    return np.einsum("nd,nd->n", pairs[:, 0], pairs[:, 1])


def _mean_of_others(likeness: Floats, weights: Floats) -> Floats:
    """Each hit's weighted mean likeness to the other hits."""
    others = 1 - np.eye(len(weights))
    return (likeness * others) @ weights / (others @ weights + 1e-9)
