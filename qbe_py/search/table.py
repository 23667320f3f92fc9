"""Hits with names and times, as users see them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from qbe_py.arrays import Floats
from qbe_py.matching.kernel import Hits
from qbe_py.search.archive import Archive


def hits_table(
    hits: Hits, scores: Floats, queries: Sequence[str], archive: Archive, threshold: float | None
) -> pl.DataFrame:
    """Each query's hits together, best first. Times are seconds in the recording's file."""
    order = np.lexsort((-scores, hits["query"]))
    query, span, start, end = (hits[field][order] for field in ("query", "span", "start", "end"))
    clips = archive.recordings
    origin = np.array([clip.start for clip in clips])[span]
    table = pl.DataFrame(
        {
            "query": pl.Series(queries, dtype=pl.String).gather(query),
            "recording": pl.Series([clip.name for clip in clips], dtype=pl.String).gather(span),
            "start": origin + start / archive.rate,
            "end": origin + np.minimum(end / archive.rate, np.array(archive.durations)[span]),
            "score": scores[order].astype(np.float32).astype(np.float64),
        }
    )
    if threshold is not None:
        table = table.with_columns(decision=pl.col("score") >= threshold)
    return table.with_columns(channel=pl.Series([clip.channel or 1 for clip in clips]).gather(span))
