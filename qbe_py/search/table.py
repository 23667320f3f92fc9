"""Hits with names and times, as users see them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from qbe_py.arrays import Floats
from qbe_py.search.archive import Archive
from qbe_py.search.hits import Hits


def hits_table(
    hits: Hits, scores: Floats, queries: Sequence[str], archive: Archive, threshold: float | None
) -> pl.DataFrame:
    """Each query's hits together, best first. Times are seconds in the recording's file."""
    order = np.lexsort((-scores, hits.query))
    hits, scores = hits[order], scores[order]
    numbers, row_of_hit = np.unique(hits.recording, return_inverse=True)
    clips = [archive.recordings.clip(number) for number in numbers]
    names = pl.Series([clip.name for clip in clips], dtype=pl.String)
    channels = pl.Series([clip.channel or 1 for clip in clips], dtype=pl.Int64)
    origin = np.array([clip.start for clip in clips], float)[row_of_hit]
    duration = archive.recordings.durations[hits.recording]
    table = pl.DataFrame(
        {
            "query": pl.Series(queries, dtype=pl.String).gather(hits.query),
            "recording": names.gather(row_of_hit),
            "start": origin + hits.start / archive.rate,
            "end": origin + np.minimum(hits.end / archive.rate, duration),
            "score": scores.astype(np.float32).astype(np.float64),
        }
    )
    if threshold is not None:
        table = table.with_columns(decision=pl.col("score") >= threshold)
    return table.with_columns(channel=channels.gather(row_of_hit))
