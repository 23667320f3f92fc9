"""The path behind a hit, which the kernel's search does not keep."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.matching import kernel


class Match(NamedTuple):
    distances: Floats
    """(query frames, recording frames), combined over the system's streams (Wang's Eq. 4)."""
    path: tuple[Ints, Ints]
    """Its rows and columns in `distances`."""
    start: float
    """Seconds into the recording's file at which the first column starts."""
    rate: float

    @property
    def cost(self) -> float:
        return float(self.distances[self.path].mean())


def best_path(
    streams: Sequence[kernel.Stream], span: tuple[int, int], dtw: kernel.Dtw
) -> tuple[Ints, Ints]:
    """The query's and the archive's frames along the one query's best hit in a span of frames."""
    query = kernel.spans_of([len(streams[0].queries)])
    [hit] = kernel.search(streams, query, np.array([span]), dtw)
    start, end = span[0] + hit["start"], span[0] + hit["end"]
    rows, columns = _between_corners(kernel.distances(streams)[:, start:end], dtw)
    return rows, start + columns


def _between_corners(matrix: Floats, dtw: kernel.Dtw) -> tuple[Ints, Ints]:
    """The rows and columns of the best path that `dtw` allows between a matrix's corners.

    Where it allows none, the path is that of `Whole`, as in the search.
    """
    rows, columns = matrix.shape
    variant, share, frames, _ = dtw.options()
    if variant == "slope" and (steps := _slope_columns(matrix)) is not None:
        return np.arange(rows), steps
    band = frames + int(share * rows + 1e-9)
    if variant == "window" and abs(rows - columns) <= band:
        outside = np.abs(np.subtract.outer(np.arange(rows), np.arange(columns))) > band
        # One such cell outweighs any whole path within the band.
        matrix = np.where(outside, 4 * (rows + columns) * (np.abs(matrix).max() + 1), matrix)
    return kernel.warping_path(matrix)


def _slope_columns(matrix: Floats) -> Ints | None:
    """Each row's column, by steps of 0, 1 or 2 columns, where a step of 1 follows each of 0."""
    rows, columns = matrix.shape
    # totals[row, step, column] is the least sum of a path that reaches the cell by that step.
    totals = np.full((rows, 3, columns), np.inf)
    totals[0, 1, 0] = matrix[0, 0]
    for row in range(1, rows):
        moved, any_step = totals[row - 1, 1:].min(axis=0), totals[row - 1].min(axis=0)
        totals[row, 0], totals[row, 1, 1:], totals[row, 2, 2:] = moved, any_step[:-1], moved[:-2]
        totals[row] += matrix[row]
    if np.isinf(totals[-1, :, -1].min()):
        return None
    path, column, least_step = [], columns - 1, 0
    for row in reversed(range(rows)):
        path.append(column)
        step = least_step + int(totals[row, least_step:, column].argmin())
        column, least_step = column - step, int(step != 1)
    return np.array(path[::-1])
