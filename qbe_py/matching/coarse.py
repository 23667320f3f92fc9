"""The kernel of the coarse pass: a small stream, stored as it is read, and a scan of it.

cells = pack(archive_frames, penalties)
costs = scan(cells, [query_frames])  # costs[0, k] is of paths that start in cell k
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from qbe_py.arrays import Floats
from qbe_py.matching import _kernel  # type: ignore[attr-defined]
from qbe_py.matching.frames import Frames
from qbe_py.matching.kernel import current_target, spans_of

CELL_FRAMES: int = _kernel.CELL_FRAMES

Cells = NDArray[np.int32]
"""(cells, dimensions / 4 + 1, CELL_FRAMES), with a column for each frame. A word holds four int8
dimensions or, in the last row, a float32 penalty. Indexes store this layout."""


def pack(frames: Floats, penalty: Floats) -> Cells:
    """Lay out (frames, dimensions) for `scan`, each scaled to one length and rounded to int8.

    The dimensions are a multiple of four. A frame's penalty is added to its cosine distance from
    any query. An infinite one bars the frame, as it does those that pad the last cell.
    """
    count, dimensions = frames.shape
    if dimensions % 4:
        raise ValueError(f"{dimensions} dimensions are not a multiple of four")
    frames = np.ascontiguousarray(frames, np.float32)
    scales = _kernel.CELL_NORM / np.maximum(np.linalg.norm(frames, axis=1, keepdims=True), 1e-15)
    cells = -(-count // CELL_FRAMES)
    words = np.zeros((cells * CELL_FRAMES, dimensions // 4 + 1), np.int32)
    words[:count, :-1] = np.rint(frames * scales).astype(np.int8).view(np.int32)
    penalties = words[:, -1].view(np.float32)
    penalties[:count], penalties[count:] = penalty, np.inf
    return words.reshape(cells, CELL_FRAMES, words.shape[1]).transpose(0, 2, 1).copy()


def scan(cells: Cells, queries: Sequence[Floats], threads: int = 1) -> Floats:
    """(queries, cells) the least mean distance of a `Slope` path that starts in each cell.

    A path takes at most twice its query's frames. The cost is infinite where none fits.
    """
    joined = Frames.pack(np.concatenate(queries), "int8").values
    spans = spans_of([len(query) for query in queries])
    return _kernel.scan(cells, joined, spans, current_target(), threads)
