"""The mean of the frames around each frame, which holds the speaker and the room."""

import numpy as np

from qbe_py.arrays import Bools, Floats


def running_mean(frames: Floats, counted: Bools, width: int, prior: float) -> Floats:
    """For each of (frames, dimensions), the mean of the `counted` among the nearest `width`.

    It is shrunk as if `prior` more frames had been 0, which matters where it rests on few.
    """
    width = min(width, len(frames))
    first = np.clip(np.arange(len(frames)) - width // 2, 0, len(frames) - width)
    sums = np.zeros((len(frames) + 1, frames.shape[1]), np.float32)
    np.cumsum(frames if counted.all() else frames * counted[:, None], axis=0, out=sums[1:])
    counts = np.r_[0, np.cumsum(counted)]
    weights = (counts[first + width] - counts[first] + prior).astype(np.float32)
    return (sums[first + width] - sums[first]) / weights[:, None]
