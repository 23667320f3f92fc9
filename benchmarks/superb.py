"""The usual open recipe, SUPERB's query-by-example task, as a baseline on our encoders' layers.

One layer is standardised over the corpus. The distance is exp(cosine distance) - 1, each query
frame's row is scaled to run from 0 to 1, and dtw-python aligns with asymmetric steps and open ends.
"""

import multiprocessing
from collections.abc import Sequence
from pathlib import Path

import dtw
import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from qbe_py.arrays import Floats
from qbe_py.export.table import write_tsv
from qbe_py.features.normalisation import moments
from qbe_py.store.streams import StreamFile

_queries: list[Floats]


def search(queries: Path, shards: Sequence[Path], columns: slice, out: Path) -> None:
    """Write the score of each query in each recording. `columns` are one layer's."""
    global _queries
    clips, layers = [], []
    for file in map(StreamFile, [queries, *shards]):
        clips.append(file.clips)
        layers += [
            file.frames(*file.offsets[k : k + 2]).values[:, columns].copy()
            for k in range(len(file.clips))
        ]
    mean, deviation = moments(layers)
    for layer in layers:
        layer[:] = (layer - mean) / deviation
        layer /= np.linalg.norm(layer, axis=1, keepdims=True)
    _queries = layers[: len(clips[0])]
    with threadpool_limits(1), multiprocessing.get_context("fork").Pool() as pool:
        scores = pool.map(_scores, layers[len(_queries) :], chunksize=16)
    recordings = [clip for shard in clips[1:] for clip in shard]
    rows = [
        (query.name, recording.name, 0.0, 0.01, score)
        for recording, own in zip(recordings, scores, strict=True)
        for query, score in zip(clips[0], own, strict=True)
    ]
    write_tsv(
        pl.DataFrame(rows, ["query", "recording", "start", "end", "score"], orient="row"), out
    )


def _scores(recording: Floats) -> list[float]:
    matrix = np.expm1(1 - np.concatenate(_queries) @ recording.T).astype(float)
    matrix -= matrix.min(axis=1, keepdims=True)
    matrix /= np.maximum(matrix.max(axis=1, keepdims=True), 1e-9)
    options = {
        "step_pattern": "asymmetric",
        "open_begin": True,
        "open_end": True,
        "distance_only": True,
    }
    parts = np.split(matrix, np.cumsum([len(query) for query in _queries])[:-1])
    return [-float(dtw.dtw(part, **options).normalizedDistance) for part in parts]
