"""The peers' ways to compute the kernel's distances.

Each is made from streams before the clock starts, and may arrange the queries as it likes. The
archive stays a row a frame, as it is stored, though it may be made dense. `inputs` is timed: for a
run of archive frames, it yields what a DTW library takes for each query. Its distances are
ours plus its `offset`.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce

import numpy as np
from scipy.sparse import csr_array

from qbe_py.arrays import Floats, Ints
from qbe_py.matching.kernel import Stream

BARRIER = 1e4
"""The distance to the frames that keep paths from crossing into the next recording."""


def _share_a_log(streams: Sequence[Stream]) -> bool:
    return all(s.distance == "log_inner" and s.weight == streams[0].weight for s in streams)


def _log_distances(streams: Sequence[Stream], inner_products: Iterable[Floats]) -> Floats:
    """Eq. 3 and 4 with one log for all streams, in the memory of the first inner products."""
    floored = (np.maximum(x, s.floor, out=x) for s, x in zip(streams, inner_products, strict=True))
    product = reduce(lambda total, x: np.multiply(total, x, out=total), floored)
    return np.multiply(np.log(product, out=product), -streams[0].weight, out=product)


def _unit(frames: Floats) -> Floats:
    return frames / np.sqrt(np.maximum(np.einsum("ij,ij->i", frames, frames), 1e-18))[:, None]


def _factors(stream: Stream, queries: Floats, frames: Floats) -> list[tuple[Floats, Floats]]:
    """Columns for the queries and for the archive, whose products add up to the distance."""
    query_ones, archive_ones = np.ones_like(queries[:, :1]), np.ones_like(frames[:, :1])
    if stream.distance == "penalty":
        return [(query_ones, frames.sum(axis=1, keepdims=True))]
    if stream.distance == "cosine":
        return [(query_ones, archive_ones), (-_unit(queries), _unit(frames))]
    query_logs, logs = (np.log(np.maximum(x, stream.floor)) for x in (queries, frames))
    forward = [((queries * query_logs).sum(axis=1, keepdims=True), archive_ones), (-queries, logs)]
    if stream.distance == "kl":
        return forward
    return [
        *forward,
        (query_ones, (frames * logs).sum(axis=1, keepdims=True)),
        (-query_logs, frames),
    ]


class Dense:
    """All queries meet the frames in one BLAS product: one for each stream, if logs are taken."""

    offset = 0.0

    def __init__(self, streams: Sequence[Stream], query_spans: Ints) -> None:
        self._streams, self._query_spans = streams, query_spans
        self._frames = [(stream.queries.dense(), stream.archive.dense()) for stream in streams]

    @staticmethod
    def suits(streams: Sequence[Stream]) -> bool:
        return _share_a_log(streams) or all(s.distance != "log_inner" for s in streams)

    def inputs(self, run: slice, barriers: Ints) -> Iterator[Floats]:
        if _share_a_log(self._streams):
            products = (queries @ archive[run].T for queries, archive in self._frames)
            matrix = _log_distances(self._streams, products)
        else:
            factors = [
                (stream.weight * left, right)
                for stream, (queries, archive) in zip(self._streams, self._frames, strict=True)
                for left, right in _factors(stream, queries, archive[run])
            ]
            left, right = map(np.hstack, zip(*factors, strict=True))
            matrix = left @ right.T
        matrix[:, barriers] = BARRIER
        return (matrix[start:end] for start, end in self._query_spans)


class Sparse:
    """The kernel's own method: only the queries' non-zero posteriors are multiplied."""

    offset = 0.0

    def __init__(self, streams: Sequence[Stream], query_spans: Ints) -> None:
        self._streams = streams
        dense = [stream.queries.dense() for stream in streams]
        self._used = [np.flatnonzero(queries.any(axis=0)) for queries in dense]
        self._queries = [
            [csr_array(x[start:end, used]) for x, used in zip(dense, self._used, strict=True)]
            for start, end in query_spans
        ]

    suits = staticmethod(_share_a_log)

    def inputs(self, run: slice, barriers: Ints) -> Iterator[Floats]:
        archive = [self._transposed(k, run) for k in range(len(self._streams))]
        for query in self._queries:
            products = (rows @ columns for rows, columns in zip(query, archive, strict=True))
            matrix = _log_distances(self._streams, products)
            matrix[:, barriers] = BARRIER
            yield matrix

    def _transposed(self, stream: int, run: slice) -> Floats:
        """(dimensions that the queries use, frames)"""
        frames, used = self._streams[stream].archive[run], self._used[stream]
        if frames.indices is None:
            return frames.values.T[used]
        rows = np.full(frames.dimensions, len(used))  # The unused dimensions share a last row.
        rows[used] = np.arange(len(used))
        dense = np.zeros((len(used) + 1, len(frames)), np.float32)
        np.put(
            dense,
            (rows * len(frames))[frames.indices] + np.arange(len(frames))[:, None],
            frames.values,
        )
        return dense[:-1]


class Embedded:
    """Points whose squared distances are ours, for a library that takes no distance matrix.

    That is possible for cosines. Penalties go in one more dimension, raised until none is negative.
    """

    def __init__(self, streams: Sequence[Stream], query_spans: Ints) -> None:
        self._cosines = [stream for stream in streams if stream.distance == "cosine"]
        self._archive = [stream.archive.dense() for stream in self._cosines]
        self._penalties = np.zeros(len(streams[0].archive))
        for stream in streams:
            if stream.distance == "penalty":
                self._penalties += stream.weight * stream.archive.dense().sum(axis=1)
        self.offset = -self._penalties.min()
        queries = [stream.queries.dense() for stream in self._cosines]
        points = self._points(queries, np.zeros(len(queries[0])))
        self._queries = [points[start:end] for start, end in query_spans]

    @staticmethod
    def suits(streams: Sequence[Stream]) -> bool:
        return all(stream.distance in ("cosine", "penalty") for stream in streams)

    def inputs(self, run: slice, barriers: Ints) -> Iterator[tuple[Floats, Floats]]:
        penalties = self._penalties[run] + self.offset
        penalties[barriers] = BARRIER
        archive = self._points([frames[run] for frames in self._archive], penalties)
        return ((query, archive) for query in self._queries)

    def _points(self, frames: Sequence[Floats], penalties: Floats) -> Floats:
        weights = (stream.weight for stream in self._cosines)
        scaled = [(w / 2) ** 0.5 * _unit(x) for w, x in zip(weights, frames, strict=True)]
        return np.hstack([*scaled, np.sqrt(penalties)[:, None]], dtype=float)
