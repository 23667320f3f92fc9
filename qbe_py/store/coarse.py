"""A shard's coarse stream: a tenth of its size, for a quick first look through a large archive."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from qbe_py.arrays import Floats
from qbe_py.errors import DamageError
from qbe_py.matching import coarse
from qbe_py.matching.frames import Frames
from qbe_py.store.container import creating, opened
from qbe_py.store.rows import Rows
from qbe_py.store.streams import StreamFile

STEP = 2
"""So many frames are averaged into one."""
DIMENSIONS = 48
CELL = STEP * coarse.CELL_FRAMES
"""A shard's frames in each cell. Cells take no notice of where its recordings meet."""
_WRITTEN_CELLS = 1024


def can_be_coarsened(stream: StreamFile) -> bool:
    """Whether its first dimensions are its most telling, as those of `adapt` are."""
    return (
        stream.distance == "cosine" and json.loads(stream.file.attrs["settings"])["type"] == "adapt"
    )


def coarsened(frames: Frames) -> Floats:
    """(frames / STEP, up to DIMENSIONS) the means of runs of frames, in their first dimensions."""
    width = min(DIMENSIONS, frames.dimensions)
    return _means(np.pad(frames.values[:, :width], ((0, 0), (0, -width % 4))))


def write_coarse(path: Path, streams: Mapping[str, Path], weights: Mapping[str, float]) -> None:
    """Make it from the first of the weighted streams, and from any that are penalties."""
    files = {name: StreamFile(streams[name]) for name in weights}
    [(main, main_weight), *others] = [(files[name], weight) for name, weight in weights.items()]
    penalties = [(f, w / main_weight) for f, w in others if f.distance == "penalty"]
    total = int(main.offsets[-1])
    with creating(path, "coarse") as file:
        file.attrs.update(step=STEP, frames=total, tokenizer=next(iter(weights)))
        for first in range(0, total, CELL * _WRITTEN_CELLS):
            stop = min(total, first + CELL * _WRITTEN_CELLS)
            frames = coarsened(main.frames(first, stop))
            # A frame of zeros is unlike every query.
            frames[_means(main.silent(first, stop)) == 1] = 0
            penalty = np.zeros(stop - first, np.float32)
            for stream, weight in penalties:
                penalty += weight * stream.frames(first, stop).values.sum(axis=1)
            cells = coarse.pack(frames, _means(penalty))
            shape = (-(-total // CELL), *cells.shape[1:])
            dataset = file.require_dataset("cells", shape, cells.dtype)
            dataset[first // CELL : first // CELL + len(cells)] = cells


def open_coarse(path: Path, stream: str, frames: int) -> Rows:
    """The cells of a shard that has so many frames of the stream."""
    file = opened(path, "coarse")
    if [file.attrs[key] for key in ("step", "tokenizer", "frames")] != [STEP, stream, frames]:
        raise DamageError(f"{path}: is not the coarse stream of its shard's {stream}")
    return Rows(file["cells"])


def _means(values: NDArray[Any]) -> Floats:
    """The mean of each run of STEP rows. The last row stands in for any that its run lacks."""
    whole = np.concatenate([values, *[values[-1:]] * (-len(values) % STEP)])
    return np.mean([whole[k::STEP] for k in range(STEP)], axis=0, dtype=np.float32)
