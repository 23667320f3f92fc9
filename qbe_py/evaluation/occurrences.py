"""Where each query's term is spoken."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from qbe_py.annotations.labels import fold

WORD_GAP = 0.5
"""Seconds of silence that may part the words of a term."""
ROUNDING = 5e-5
"""Seconds. NIST's tools compare times to four decimals."""


def find_occurrences(words: pl.DataFrame, terms: Sequence[str]) -> pl.DataFrame:
    """query (an index into `terms`), recording, channel, start, end.

    A label of several words, such as a sentence in ELAN, gives each of them its whole span.
    """
    labels = words["label"].unique()
    folded = pl.Series([fold(label) for label in labels], dtype=pl.String)
    words = (
        words.with_columns(pl.col("label").replace_strict(labels, folded).cast(pl.String))
        .sort("recording", "channel", "start", "end", "label")
        .with_columns(pl.col("label").str.split(" "))
        .explode("label")
    )
    follows = words.select(
        (pl.col("recording") == pl.col("recording").shift())
        & (pl.col("channel") == pl.col("channel").shift())
        & (pl.col("start") - pl.col("end").shift() <= WORD_GAP + ROUNDING)
    )[:, 0].to_list()
    spoken = words["label"].to_list()
    places = defaultdict(list)
    for place, word in enumerate(spoken):
        places[word].append(place)

    rows = []
    for query, term in enumerate(terms):
        wanted = fold(term).split(" ")
        rows += [
            (query, first, first + len(wanted) - 1)
            for first in places.get(wanted[0], ())
            if spoken[first : first + len(wanted)] == wanted
            and all(follows[first + 1 : first + len(wanted)])
        ]
    found = pl.DataFrame(rows, dict.fromkeys(("query", "first", "last"), pl.Int32), orient="row")
    return found.select(
        "query",
        *words.select("recording", "channel", "start")[found["first"]],
        words["end"][found["last"]],
    )
