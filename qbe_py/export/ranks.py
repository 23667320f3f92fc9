"""Each query's hits in order, and the best of them for outputs that cannot hold all."""

import logging

import polars as pl

log = logging.getLogger(__name__)


def ranked(hits: pl.DataFrame) -> pl.DataFrame:
    """With `rank`, from 1, and each query's hits together, best first. Queries keep their order."""
    first_row = pl.int_range(pl.len())
    return (
        hits.with_columns(rank=pl.col("score").rank("ordinal", descending=True).over("query"))
        .with_columns(_row=first_row)
        .sort(pl.col("_row").min().over("query"), "rank")
        .drop("_row")
    )


def best(hits: pl.DataFrame, total: int, least: int) -> pl.DataFrame:
    """Ranked hits: all if there are no more than `total`, or else an equal share for each query."""
    share = max(least, total // max(1, hits["query"].n_unique()))
    kept = ranked(hits).filter((pl.col("rank") <= share) | (len(hits) <= total))
    if len(kept) < len(hits):
        log.warning(
            f"Kept the best {share:,} hits of each query, {len(kept):,} of {len(hits):,}. "
            "A .tsv file holds them all."
        )
    return kept
