"""Hits with names and times, as users see them."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from qbe_py.audio.clip import Query
from qbe_py.search.archive import Archive
from qbe_py.search.hits import Hits
from qbe_py.search.listing import Listing
from qbe_py.search.places import Places
from qbe_py.search.rating import Ratings

COPIES_SEPARATOR = " | "
_COPY = re.compile(rf"(.+?)@(\d+\.\d\d)-(\d+\.\d\d)(?:{re.escape(COPIES_SEPARATOR)}|$)")


def hits_table(
    hits: Hits, ratings: Ratings, listing: Listing, queries: Sequence[str], archive: Archive
) -> pl.DataFrame:
    """The listed hits: each query's together, best first. Times are seconds in the file.

    After the columns that users see come `channel` and, from a rescorer, `log_odds`.
    """
    order = np.lexsort((hits.cost[listing.rated], hits.query[listing.rated]))
    shown, ratings = listing.shown[order], ratings.of_rows(listing.rated[order])
    spans = _spans(hits[shown], archive)
    table = {
        "query": pl.Series(queries, dtype=pl.String).gather(hits.query[shown]),
        **spans.drop("channel").to_dict(),
        "score": ratings.scores,
        "decision": ratings.decisions,
        "probability": ratings.probabilities,
        "copies": _copies(hits, listing, archive).gather(order) if len(listing.copies) else None,
        "channel": spans["channel"],
        "log_odds": ratings.log_odds,
    }
    return pl.DataFrame({name: cells for name, cells in table.items() if cells is not None})


def with_marks(table: pl.DataFrame, queries: Sequence[Query], archive: Archive) -> pl.DataFrame:
    """The table with a `mark` column, and a row for each mark in the archive.

    Those marked right lead their query's hits and those marked wrong end them, in score as well.
    """
    marked = [
        (query.name, recording.name, clip.start, clip.end or recording.start + seconds, mark)
        for query in queries
        for mark, clips in (("right", query.right), ("wrong", query.wrong))
        for clip in clips
        for place in archive.places_of(clip)[:1]
        for recording in [archive.recordings.clip(place.recording)]
        for seconds in [float(archive.recordings.durations[place.recording])]
    ]
    if not marked:
        return table.with_columns(mark=pl.lit(None, pl.String)) if "probability" in table else table
    is_right = pl.col("mark") == "right"
    scores = table["score"].to_numpy()
    ratings = {
        "score": pl.when(is_right).then(scores.max(initial=1)).otherwise(scores.min(initial=0)),
        "decision": is_right,
        "probability": is_right.cast(pl.Float64),
    }
    rows = pl.DataFrame(marked, ["query", "recording", "start", "end", "mark"], orient="row")
    rows = rows.cast({"start": pl.Float64, "end": pl.Float64})
    rows = rows.with_columns(**{name: own for name, own in ratings.items() if name in table})
    parts = [table.clear(), rows.filter(is_right), table, rows.filter(~is_right)]
    names = list(dict.fromkeys(query.name for query in queries))
    joined = pl.concat(parts, how="diagonal")
    return joined.sort(pl.col("query").cast(pl.Enum(names)), maintain_order=True)


def _spans(places: Places, archive: Archive) -> pl.DataFrame:
    """recording, start, end, channel."""
    numbers, row_of_place = np.unique(places.recording, return_inverse=True)
    clips = [archive.recordings.clip(number) for number in numbers]
    names = pl.Series([clip.name for clip in clips], dtype=pl.String)
    channels = pl.Series([clip.channel or 1 for clip in clips], dtype=pl.Int64)
    origin = np.array([clip.start for clip in clips], float)[row_of_place]
    duration = archive.recordings.durations[places.recording]
    return pl.DataFrame(
        {
            "recording": names.gather(row_of_place),
            "start": origin + places.start / archive.rate,
            "end": origin + np.minimum(places.end / archive.rate, duration),
            "channel": channels.gather(row_of_place),
        }
    )


def with_rows_for_copies(table: pl.DataFrame) -> pl.DataFrame:
    """The table with each hit's copies in rows after it, whose `copies` name that hit."""
    if "copies" not in table:
        return table
    rows = []
    for hit in table.iter_rows(named=True):
        rows.append(hit)
        original = _span_name(hit["recording"], hit["start"], hit["end"])
        for recording, start, end in _COPY.findall(hit["copies"] or ""):
            place = {"recording": recording, "start": float(start), "end": float(end)}
            rows.append({**hit, **place, "copies": original})
    return pl.DataFrame(rows, table.schema)


def _span_name(recording: str, start: float, end: float) -> str:
    return f"{recording}@{start:.2f}-{end:.2f}"


def _copies(hits: Hits, listing: Listing, archive: Archive) -> pl.Series:
    """For each listed hit, the spans of its copies in one cell, or else null."""
    cells: list[list[str]] = [[] for _ in listing.shown]
    spans = _spans(hits[listing.copies], archive).iter_rows()
    for position, (recording, start, end, _) in zip(listing.originals, spans, strict=True):
        cells[position].append(_span_name(recording, start, end))
    return pl.Series([COPIES_SEPARATOR.join(own) or None for own in cells], dtype=pl.String)
