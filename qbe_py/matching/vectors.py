"""Arithmetic on dense frames."""

import numpy as np

from qbe_py.arrays import Floats


def unit(vectors: Floats) -> Floats:
    """(..., dimensions) scaled to a length of 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("...i,...i->...", vectors, vectors))
    return vectors / np.maximum(lengths, 1e-9)[..., None]
