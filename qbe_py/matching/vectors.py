"""Arithmetic on dense frames."""

import numpy as np

from qbe_py.arrays import Floats


def unit(vectors: Floats) -> Floats:
    """(frames, dimensions) scaled to a length of 1. A row of zeros stays as it is."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
