"""A stream's frames in the three forms that are stored and searched."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from qbe_py.arrays import Floats, Ints

Distance = Literal["log_inner", "cosine", "kl", "symmetric_kl", "penalty"]
"""`penalty` is the sum of the archive frame's values, whatever the query."""
Storage = Literal["float32", "int8", "sparse"]


@dataclass(frozen=True)
class Frames:
    """One vector a frame: dense float32, dense int8, or sparse float32 with `indices`."""

    values: NDArray[Any]
    """(frames, width)"""
    indices: NDArray[np.uint16] | None
    """(frames, width): the dimension of each value."""
    dimensions: int

    @classmethod
    def pack(cls, dense: Floats, storage: Storage = "float32", keep: int = 32) -> "Frames":
        """Put (frames, dimensions) in the form that `Tokenizer.storage` names."""
        dense = np.ascontiguousarray(dense, np.float32)
        dimensions = dense.shape[1]
        if storage == "int8":
            # Only cosine reads these, so each frame has its own scale and none is kept.
            peak = np.maximum(np.abs(dense).max(axis=1, keepdims=True), 1e-30)
            return cls(np.rint(dense * (127 / peak)).astype(np.int8), None, dimensions)
        if storage == "sparse" and keep < dimensions:
            largest = np.argpartition(dense, -keep, axis=1)[:, -keep:]
            values = np.take_along_axis(dense, largest, axis=1)
            # Denormal numbers would slow every product that meets them.
            values[np.abs(values) < 1e-18] = 0
            return cls(values, largest.astype(np.uint16), dimensions)
        return cls(dense, None, dimensions)

    @classmethod
    def concatenate(cls, parts: Sequence["Frames"]) -> "Frames":
        if len(parts) == 1:
            return parts[0]
        indices = [part.indices for part in parts if part.indices is not None]
        values = np.concatenate([part.values for part in parts])
        return cls(values, np.concatenate(indices) if indices else None, parts[0].dimensions)

    def like(self, dense: Floats) -> "Frames":
        """Other frames, packed as these are."""
        if self.values.dtype == np.int8:
            return self.pack(dense, "int8")
        return self.pack(dense, "sparse", self.values.shape[1])

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice | Ints) -> "Frames":
        indices = None if self.indices is None else self.indices[rows]
        return Frames(self.values[rows], indices, self.dimensions)

    def dense(self) -> Floats:
        """(frames, dimensions) float32. Frames stored as int8 come back with unit length."""
        if self.indices is not None:
            dense = np.zeros((len(self), self.dimensions), np.float32)
            np.put_along_axis(dense, self.indices, self.values, axis=1)
            return dense
        if self.values.dtype == np.int8:
            dense = self.values.astype(np.float32)
            return dense / np.maximum(np.linalg.norm(dense, axis=1, keepdims=True), 1)
        return self.values
