"""The same search with NumPy, SciPy and the usual DTW libraries, used as well as we know how.

A peer is one way to compute distances and one library's DTW. Recordings are laid end to end with a
barrier between them, so that a library is called once for each query and a few thousand frames.
Each core has its own process, with one BLAS thread and a warm JIT.
"""

import multiprocessing
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import dtw
import librosa
import numpy as np
from dtaidistance.subsequence.dtw import subsequence_alignment
from threadpoolctl import threadpool_limits

from benchmarks.peer_distances import Dense, Embedded, Sparse
from qbe_py.arrays import Floats, Ints
from qbe_py.matching import kernel
from qbe_py.matching.frames import Frames
from qbe_py.matching.kernel import Stream

_CHUNK_FRAMES = 2000
_BARRIER_FRAMES = 2
"""No path steps over more than one frame."""
_CHECKED_PAIRS = 8


class Problem(NamedTuple):
    """The kernel's own arguments."""

    streams: Sequence[Stream]
    queries: Ints
    spans: Ints


class Step(NamedTuple):
    rows: int
    columns: int
    weight: int = 1
    """Of the distance in the cell that it reaches."""


class Peer(NamedTuple):
    name: str
    distances: type[Dense | Sparse | Embedded]
    last_row: Callable[..., Floats]
    """The least sum of a path to each archive frame, given what `distances` yields for a query."""
    steps: Sequence[Step]
    """What the library's paths are made of, to check it by."""


_SLOPES = (Step(1, 1), Step(1, 2), Step(2, 1, weight=2))
_ASYMMETRIC = (Step(1, 0), Step(1, 1), Step(1, 2))
_FREE = (Step(1, 0), Step(1, 1), Step(0, 1))


def _librosa(matrix: Floats) -> Floats:
    steps = np.array(_SLOPES)
    return librosa.sequence.dtw(
        C=matrix,
        step_sizes_sigma=steps[:, :2],
        weights_mul=steps[:, 2].astype(float),
        subseq=True,
        backtrack=False,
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


def _dtaidistance(points: tuple[Floats, Floats]) -> Floats:
    query, archive = points
    alignment = subsequence_alignment(query, archive, penalty=0, use_c=True)
    return (alignment.matching_function() * len(query)) ** 2


def available(problem: Problem) -> list[Peer]:
    """The peers that can compute the problem's distances."""
    peers = [
        Peer("numpy+dtw-python", Dense, _dtw_python, _ASYMMETRIC),
        Peer("numpy+librosa", Dense, _librosa, _SLOPES),
        Peer("scipy.sparse+dtw-python", Sparse, _dtw_python, _ASYMMETRIC),
        Peer("scipy.sparse+librosa", Sparse, _librosa, _SLOPES),
        Peer("dtaidistance", Embedded, _dtaidistance, _FREE),
    ]
    return [peer for peer in peers if peer.distances.suits(problem.streams)]


class _Search:
    """One peer's search, over the recordings with barriers between them."""

    def __init__(self, peer: Peer, problem: Problem) -> None:
        rows = [np.r_[start:end, [start] * _BARRIER_FRAMES] for start, end in problem.spans]
        streams = [s._replace(archive=s.archive[np.concatenate(rows)]) for s in problem.streams]
        self.distances = peer.distances(streams, problem.queries)
        self.spans = kernel.spans_of([len(own) for own in rows])
        self.last_row = peer.last_row

    def chunks(self, processes: int) -> list[Ints]:
        """Runs of `spans`, as many for each process."""
        count = -(-self.spans[-1, 1] // (_CHUNK_FRAMES * processes)) * processes
        return np.array_split(self.spans, min(count, len(self.spans)))

    def least_sums(self, chunk: Ints) -> Floats:
        """(queries, the chunk's recordings)"""
        starts, ends = (chunk - chunk[0, 0]).T
        barriers = (ends[:, None] - np.arange(1, _BARRIER_FRAMES + 1)).ravel()
        inputs = self.distances.inputs(slice(chunk[0, 0], chunk[-1, 1]), barriers)
        return np.fmin.reduceat(np.array([self.last_row(one) for one in inputs]), starts, axis=1)


_search: _Search
"""Global, so that the processes inherit it and are sent nothing large."""


def _search_chunk(chunk: Ints) -> Floats:
    return _search.least_sums(chunk)


@contextmanager
def searcher(peer: Peer, problem: Problem, processes: int) -> Iterator[Callable[[], Floats]]:
    """A function that gives the least sum of each query in each recording."""
    global _search
    _search = _Search(peer, problem)
    chunks = _search.chunks(processes)
    with threadpool_limits(1):
        _check(peer, problem, _search.least_sums(chunks[0]), _search.distances.offset)
        with multiprocessing.get_context("fork").Pool(processes) as pool:
            yield lambda: np.hstack(pool.map(_search_chunk, chunks, chunksize=1))
    del _search


def _check(peer: Peer, problem: Problem, sums: Floats, offset: float) -> None:
    """Hold some of a peer's (queries, first recordings) to a plain DTW of our distances."""
    for query, recording in np.random.default_rng(0).integers(sums.shape, size=(_CHECKED_PAIRS, 2)):
        rows, columns = slice(*problem.queries[query]), slice(*problem.spans[recording])
        pair = [
            s._replace(queries=Frames.pack(s.queries[rows].dense()), archive=s.archive[columns])
            for s in problem.streams
        ]
        expected = _least_sum(kernel.distances(pair) + offset, peer.steps)
        if expected < np.inf and not np.isclose(sums[query, recording], expected, rtol=1e-4):
            raise AssertionError(f"{peer.name} gives {sums[query, recording]}, and not {expected}")


def _least_sum(distances: Floats, steps: Sequence[Step]) -> float:
    """The least sum of a path of such steps from the first row to the last."""
    sums = {(0, j): distance for j, distance in enumerate(distances[0].tolist())}
    for i, row in enumerate(distances[1:].tolist(), 1):
        for j, distance in enumerate(row):
            sums[i, j] = min(
                sums.get((i - step.rows, j - step.columns), np.inf) + step.weight * distance
                for step in steps
            )
    return min(sums[len(distances) - 1, j] for j in range(distances.shape[1]))
