"""Where each query's term is spoken."""

from collections import defaultdict
from collections.abc import Sequence
from unicodedata import normalize

import polars as pl

from qbe_py.annotations.labels import fold
from qbe_py.annotations.words import comparable_words

WORD_GAP = 0.5
"""Seconds of silence that may part the words of a term."""
ROUNDING = 5e-5
"""Seconds. NIST's tools compare times to four decimals."""


def find_occurrences(
    words: pl.DataFrame, terms: Sequence[str], keep_case: bool = False
) -> pl.DataFrame:
    """query (an index into `terms`), recording, channel, start, end.

    A label of several words, such as a sentence in ELAN, gives each of them its whole span, and
    punctuation is no part of a word. An RTTM's words are read as KWSEval reads them: each is a
    token as it stands, a term's are all one speaker's, and a filled pause or fragment breaks it.
    """
    from_rttm = "subtype" in words

    def split(text: str) -> list[str]:
        text = normalize("NFC", text) if keep_case else fold(text)
        return text.split() if from_rttm else comparable_words(text)

    labels = words["label"].unique()
    tokens = pl.Series([" ".join(split(label)) for label in labels], dtype=pl.String)
    label = pl.col("label").replace_strict(labels, tokens).cast(pl.String)
    if from_rttm:
        label = pl.when(pl.col("subtype").is_in(["fp", "frag"])).then(None).otherwise(label)
    voice = [name for name in ("recording", "channel", "speaker") if name in words]
    words = (
        words.with_columns(label=label)
        .sort(*voice, "start", "end", "label")
        .with_columns(pl.col("label").str.split(" "))
        .explode("label")
    )
    same_voice = pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift()) for name in voice)
    close = pl.col("start") - pl.col("end").shift() <= WORD_GAP + ROUNDING
    follows = words.select(same_voice & close)[:, 0].to_list()
    spoken = words["label"].to_list()
    places = defaultdict(list)
    for place, word in enumerate(spoken):
        places[word].append(place)

    rows = []
    for query, term in enumerate(terms):
        wanted = split(term) or [""]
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
