"""Reading runs of rows of an HDF5 dataset straight from its file.

A search reads thousands of short runs. Through h5py each takes ten times as long, and holds a lock
that all threads share.
"""

import os
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from qbe_py.arrays import Ints, ranges
from qbe_py.errors import DamageError

_MANY_PIECES = 8
"""From so many up, the disk is asked for all of them at once."""


class Rows:
    """A dataset that is not compressed, and whose chunks, if it has any, hold whole rows."""

    def __init__(self, dataset: h5py.Dataset) -> None:
        self._file = dataset.file
        self._descriptor: int = self._file.id.get_vfd_handle()
        self.count, *self._row_shape = dataset.shape
        self._dtype = dataset.dtype
        self._row_bytes = self._dtype.itemsize * int(np.prod(self._row_shape))
        self._chunk_rows, *chunk_shape = dataset.chunks or (max(1, self.count), *self._row_shape)
        if dataset.compression or dataset.shuffle or chunk_shape != self._row_shape:
            raise DamageError(f"{self._file.filename}: {dataset.name} has been packed anew")
        self._chunk_offsets = self._find_chunks(dataset)

    def read(self, starts: Ints, ends: Ints) -> NDArray[Any]:
        """The rows from each start to its end, one run after another."""
        offsets, sizes = self._pieces(starts, np.minimum(ends, self.count))
        rows = np.empty((sum(sizes) // self._row_bytes, *self._row_shape), self._dtype)
        if len(sizes) >= _MANY_PIECES and hasattr(os, "posix_fadvise"):
            for offset, size in zip(offsets, sizes, strict=True):
                os.posix_fadvise(self._descriptor, offset, size, os.POSIX_FADV_WILLNEED)
        room = rows.reshape(-1).view(np.uint8).data
        for offset, size in zip(offsets, sizes, strict=True):
            self._fill(room[:size], offset)
            room = room[size:]
        return rows

    def _pieces(self, starts: Ints, ends: Ints) -> tuple[list[int], list[int]]:
        """The offsets and sizes in the file of the runs, cut where one chunk meets the next."""
        first_chunks, per_chunk = starts // self._chunk_rows, self._chunk_rows
        counts = np.where(ends > starts, (ends - 1) // per_chunk - first_chunks + 1, 0)
        chunks = ranges(first_chunks, counts)
        first = np.maximum(np.repeat(starts, counts) - chunks * per_chunk, 0)
        stop = np.minimum(np.repeat(ends, counts) - chunks * per_chunk, per_chunk)
        offsets = self._chunk_offsets[chunks] + first * self._row_bytes
        return offsets.tolist(), ((stop - first) * self._row_bytes).tolist()

    def _fill(self, room: memoryview, offset: int) -> None:
        while room:
            if not (size := os.preadv(self._descriptor, [room], offset)):
                raise DamageError(f"{self._file.filename}: damaged: it has been cut short")
            room, offset = room[size:], offset + size

    def _find_chunks(self, dataset: h5py.Dataset) -> Ints:
        if not dataset.chunks:
            return np.array([dataset.id.get_offset() or 0])
        found: list[Any] = []
        try:
            dataset.id.chunk_iter(found.append)
        except (OSError, RuntimeError) as error:
            raise DamageError(f"{self._file.filename}: damaged: {error}") from None
        if len(found) != -(-self.count // self._chunk_rows):
            raise DamageError(f"{self._file.filename}: damaged: some of {dataset.name} is missing")
        return np.array([chunk.byte_offset for chunk in sorted(found)], np.int64)
