"""The C++ kernel: combined distances (Wang's Eq. 3 and 4) fused with DTW.

stream = Stream(Frames.pack(query_frames), Frames.pack(archive_frames), "log_inner")
hits = search([stream], spans_of(query_lengths), spans_of(recording_lengths), Window())
scores = -hits["cost"].reshape(len(query_lengths), len(recording_lengths))
"""

import os
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from qbe_py.arrays import Floats, Ints
from qbe_py.errors import InputError
from qbe_py.matching import _kernel  # type: ignore[attr-defined]
from qbe_py.matching.frames import Distance, Frames

Hits = NDArray[np.void]
"""Records of `query`, `span`, `start` and `end` (frames into the span), and the mean `cost`."""


class Stream(NamedTuple):
    """The queries and the archive as one tokenizer sees them, each laid end to end.

    `log_inner` takes time in proportion to the queries' non-zero values.
    """

    queries: Frames
    archive: Frames
    distance: Distance
    weight: float = 1.0
    floor: float = 1e-4


class _Variant(msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag=str.lower):
    def options(self) -> tuple[str, float, int, int]:
        """The kernel's variant, its band as a share of the query and in frames, and its step."""
        return type(self).__name__.lower(), 0.0, 0, 1


class Slope(_Variant, frozen=True):
    """Subsequence DTW with slopes from 1/2 to 2, in which each query frame counts once."""


class Window(_Variant, frozen=True):
    """Wang's Eq. 5: a window at every frame, and the least mean over paths within a band."""

    band: Annotated[float, msgspec.Meta(ge=0, le=1)] = 1 / 3
    """Alpha: the band's half-width as a share of the query's length."""

    def options(self) -> tuple[str, float, int, int]:
        return "window", self.band, 0, 1


class Segmental(_Variant, frozen=True):
    """Zhang and Glass's segmental DTW: a window every `skip` frames, with that much band."""

    skip: Annotated[int, msgspec.Meta(ge=1, le=100)] = 6

    def options(self) -> tuple[str, float, int, int]:
        return "window", 0.0, self.skip, self.skip


class Whole(_Variant, frozen=True):
    """The whole query against the whole span: the least mean over all paths."""


Dtw = Slope | Window | Segmental | Whole


def targets() -> list[str]:
    """The instruction sets that this processor runs, fastest first."""
    return _kernel.targets()


def current_target() -> str:
    """The fastest target, unless the environment variable QBE_TARGET names another."""
    name = os.environ.get("QBE_TARGET") or targets()[0]
    if name not in targets():
        raise InputError(f"QBE_TARGET is {name!r}, but this processor runs {', '.join(targets())}")
    return name


def spans_of(lengths: ArrayLike) -> Ints:
    """(n, 2) first and past-the-last frames of sequences laid end to end."""
    ends = np.cumsum(lengths, dtype=np.int64)
    return np.column_stack([ends - np.asarray(lengths, np.int64), ends])


def search(
    streams: Sequence[Stream],
    queries: Ints,
    spans: Ints,
    dtw: Dtw,
    *,
    peaks: bool = False,
    threads: int = 1,
) -> Hits:
    """The best hit of each query in each span of the archive, ordered by query and then span.

    `queries` and `spans` are (n, 2) frames; spans may overlap. With `peaks`, each start that beats
    its neighbours is a hit, for `suppress` to choose among. A span too short for any path that
    `dtw` allows is compared as a whole.
    """
    return _kernel.search(
        _arguments(streams), queries, spans, *dtw.options(), peaks, current_target(), threads
    )


def suppress(hits: Hits) -> Hits:
    """Non-overlapping hits, taken best first from each run of one query and one span.

    A hit that better ones cover by at most a quarter is trimmed rather than dropped.
    """
    return _kernel.suppress(hits)


def distances(streams: Sequence[Stream]) -> Floats:
    """(query frames, archive frames) combined distances."""
    return _kernel.distances(_arguments(streams), current_target())


def warping_path(matrix: Floats) -> tuple[Ints, Ints]:
    """The rows and columns of the path that `Whole` takes through a matrix of distances."""
    path = _kernel.warping_path(np.ascontiguousarray(matrix, np.float32), current_target())
    return path["row"], path["column"]


def _arguments(streams: Sequence[Stream]) -> list[tuple[Any, ...]]:
    return [
        (
            *((f.values, f.indices, f.dimensions) for f in (stream.queries, stream.archive)),
            *stream[2:],
        )
        for stream in streams
    ]
