"""Linear discriminant analysis from two scatters."""

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.parallel import single_threaded_blas

_BATCH_FRAMES = 4096


class Scatter:
    """The mean and covariance of frames that come in small pieces."""

    def __init__(self, width: int) -> None:
        self._count, self._sum, self._products = 0, np.zeros(width), np.zeros((width, width))
        self._pending = [np.empty((0, width), np.float32)]

    def add(self, frames: Floats) -> None:
        self._pending.append(frames)
        if sum(map(len, self._pending)) > _BATCH_FRAMES:
            self._flush()

    def mean(self) -> Floats:
        self._flush()
        return (self._sum / max(1, self._count)).astype(np.float32)

    def covariance(self, shrinkage: float) -> Floats:
        """Scaled to a mean variance of 1, and moved this share of the way to the identity."""
        mean = self.mean()
        covariance = self._products / max(1, self._count) - np.outer(mean, mean)
        scale = np.trace(covariance) / len(mean)
        covariance *= (1 - shrinkage) / scale if scale > 1e-6 else 0
        return covariance + shrinkage * np.eye(len(mean))

    def _flush(self) -> None:
        frames = np.concatenate(self._pending)
        self._pending = [frames[:0]]
        if len(frames):
            self._count += len(frames)
            self._sum += frames.sum(axis=0, dtype=np.float64)
            self._products += frames.T @ frames


def discriminant(total: Floats, within: Floats, dimensions: int, whitening: float) -> Floats:
    """(width, dimensions) directions of most `total` variance for their `within` variance.

    Each has a `within` variance of 1, and is then scaled by its ratio to the power -`whitening`.
    """
    from scipy.linalg import eigh

    top = (len(total) - dimensions, len(total) - 1)
    # SciPy's own BLAS may only now have loaded. On more threads it would round differently.
    with single_threaded_blas():
        ratios, directions = eigh(
            total.astype(np.float32), within.astype(np.float32), subset_by_index=top
        )
    return np.ascontiguousarray((directions * ratios**-whitening)[:, ::-1], np.float32)
