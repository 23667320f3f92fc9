"""The same search with NumPy and the usual DTW libraries, used as well as we know how.

All queries meet a few thousand archive frames in one matrix product for each stream. Streams share
one log. Recordings are laid end to end with a barrier between them, so that a library is called
once for each query and chunk. Each core has its own process, with one BLAS thread and a warm JIT.
"""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import dtw
import librosa
import numpy as np
from dtaidistance.subsequence.dtw import subsequence_alignment
from threadpoolctl import threadpool_limits

from qbe_py.arrays import Floats, Ints

_CHUNK_FRAMES = 2000
_BARRIER = 1e4
_SLOPES = np.array([[1, 1], [1, 2], [2, 1]])


@dataclass
class Problem:
    """Dense float32 frames of each stream, and where the queries and the recordings lie in them."""

    queries: list[Floats]
    archive: list[Floats]
    floors: list[float]
    distance: str
    query_spans: Ints
    spans: Ints


def _librosa(matrix: Floats) -> Floats:
    weights = np.array([1.0, 1.0, 2.0])
    return librosa.sequence.dtw(
        C=matrix, step_sizes_sigma=_SLOPES, weights_mul=weights, subseq=True, backtrack=False
    )[-1]


def _dtw_python(matrix: Floats) -> Floats:
    return dtw.dtw(
        matrix.astype(float),
        step_pattern="asymmetric",
        open_begin=True,
        open_end=True,
        distance_only=True,
        keep_internals=True,
    ).costMatrix[-1]


ALIGNERS = {"librosa": _librosa, "dtw-python": _dtw_python}


def names(problem: Problem) -> list[str]:
    """dtaidistance takes no distance matrix. Its Euclidean distance can only stand for cosine."""
    return [*ALIGNERS, *(["dtaidistance"] if problem.distance == "cosine" else [])]


def _unit(frames: Floats) -> Floats:
    return frames / np.maximum(np.linalg.norm(frames, axis=1, keepdims=True), 1e-9)


def _distances(problem: Problem, queries: Sequence[Floats], rows: Ints) -> Floats:
    total: Any = None
    for query, archive, floor in zip(queries, problem.archive, problem.floors, strict=True):
        frames = archive[rows]
        if problem.distance == "log_inner":
            part = query @ frames.T
            np.maximum(part, floor, out=part)
            part *= 1e4  # Keeps the product of eight clear of denormals, and moves no path.
            total = part if total is None else np.multiply(total, part, out=total)
            continue
        part = (
            query
            @ (
                -_unit(frames)
                if problem.distance == "cosine"
                else -np.log(np.maximum(frames, floor))
            ).T
        )
        total = part if total is None else np.add(total, part, out=total)
    if problem.distance == "log_inner":
        np.negative(np.log(total, out=total), out=total)
    return total


_problem: Problem


def _search_chunk(task: tuple[str, Ints]) -> Floats:
    """(queries, recordings) least costs, up to a constant for each query."""
    peer, spans = task
    queries = (
        [_unit(q) for q in _problem.queries] if _problem.distance == "cosine" else _problem.queries
    )
    rows = np.concatenate([np.r_[start:end, start, start] for start, end in spans])
    ends = np.cumsum(np.diff(spans)[:, 0] + 2)
    if peer == "dtaidistance":
        frames = np.hstack([_unit(archive[rows]) for archive in _problem.archive], dtype=float)
        joined = np.hstack(queries, dtype=float)
        last_rows = [
            subsequence_alignment(joined[start:end], frames, use_c=True).matching_function()
            for start, end in _problem.query_spans
        ]
    else:
        matrix = _distances(_problem, queries, rows)
        matrix[:, np.r_[ends - 2, ends - 1]] = _BARRIER
        last_rows = [ALIGNERS[peer](matrix[start:end]) for start, end in _problem.query_spans]
    return np.fmin.reduceat(np.array(last_rows), np.r_[0, ends[:-1]], axis=1)


@contextmanager
def searcher(problem: Problem, processes: int) -> Iterator[Callable[[str, Ints], Floats]]:
    """A function of a peer's name and the recordings to search."""
    global _problem
    _problem = problem

    def search(peer: str, spans: Ints) -> Floats:
        count = -(-(spans[-1, 1] - spans[0, 0]) // (_CHUNK_FRAMES * processes)) * processes
        tasks = [(peer, chunk) for chunk in np.array_split(spans, min(count, len(spans)))]
        return np.hstack(pool.map(_search_chunk, tasks, chunksize=1))

    with threadpool_limits(1):
        _librosa(np.ones((2, 9), np.float32))
        with multiprocessing.get_context("fork").Pool(processes) as pool:
            yield search
