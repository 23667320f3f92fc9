"""A `Reference` from the files that a user has, which may be the labels alone."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from qbe_py.annotations import labels
from qbe_py.annotations.nist import EXCERPTS, keeps_case, read_ecf, read_terms
from qbe_py.audio.discover import find_recordings
from qbe_py.corpora.labelling import Labelling, read_labelling
from qbe_py.corpora.names import Names
from qbe_py.corpora.reference import Reference
from qbe_py.errors import InputError
from qbe_py.tables import read_table, refuse


@dataclass(frozen=True)
class Sources:
    """The files that hold the truth, as the options of `qbe score` name them."""

    reference: Path
    terms: Path | None = None
    ecf: Path | None = None
    audio: Path | None = None
    tier: str | None = None
    subset: bool = False


def read_truth(hits: pl.DataFrame, sources: Sources) -> tuple[Reference, bool]:
    """The truth, and whether it tells channels apart, which labels of one channel do not.

    With no `ecf` or `audio`, the labels say which recordings there are and where they end.
    """
    terms, asked = sources.terms, hits["query"].unique().to_list()
    texts = _terms(terms, asked) if terms else {name: name for name in asked}
    if not texts:
        raise InputError("there are no hits, and no --terms to say what was searched for")
    keep_case = bool(terms and terms.suffix.lower() == ".xml" and keeps_case(terms))
    recordings = find_recordings(sources.audio) if sources.audio else []
    names = Names(recordings) if sources.audio else None
    labelling = read_labelling(sources.reference, sources.tier, names, hits["recording"].unique())
    words = labelling.table
    if sources.ecf:
        return Reference(
            words, texts, read_ecf(sources.ecf).drop("file"), keep_case=keep_case
        ), True
    if names:
        from qbe_py.corpora.split import whole_excerpts

        words = _under_names(words, names, sources.reference)
        ends = whole_excerpts(recordings).select("recording", "end")
    else:
        ends = _labelled_ends(labelling)
    channelled = words["channel"].n_unique() > 1
    sides = [words, hits] if channelled and "channel" in hits else [words]
    sides = [side.select("recording", "channel").unique().drop_nulls() for side in sides]
    channels = pl.concat(side.cast(sides[0].schema) for side in sides).unique()
    excerpts = ends.join(channels, "recording", how="left").with_columns(
        pl.col("channel").fill_null(words["channel"].min() or 1), start=0.0
    )
    truth = Reference(words, texts, excerpts.select(EXCERPTS.names()), keep_case=keep_case)
    return truth, channelled


def _terms(path: Path, asked: list[str]) -> dict[str, str]:
    if path.suffix.lower() == ".xml":
        return read_terms(path)
    from qbe_py.corpora.examples import SYNONYMS

    table = read_table(path, ["term"], ["query"], SYNONYMS)
    if table.is_empty():
        raise InputError(f"{path}: lists no terms")
    spelled = {labels.fold(name): name for name in (*table["term"], *asked)}
    by_term = {spelled[term]: term for term in map(labels.fold, table["term"])}
    # A search may merge a term's examples into one query, which then has the term's name.
    if "query" not in table or (set(asked) - set(table["query"]) and set(asked) <= set(by_term)):
        return by_term
    table = table.with_columns(pl.col("query").fill_null(pl.col("term")))
    term = pl.Series(map(labels.fold, table["term"]))
    changed = pl.col("folded") != pl.col("folded").first().over("query")
    refuse(table.with_columns(folded=term), changed, path, "'{query}' already has another term")
    return dict(table.select("query", "term").iter_rows())


def _labelled_ends(labelling: Labelling) -> pl.DataFrame:
    """recording, end: all that have a word, or a TextGrid or EAF of their own."""
    spans = labelling.table.select("recording", "end")
    wordless = pl.DataFrame(
        [(name, 0.0) for name in labelling.annotated], spans.schema, orient="row"
    )
    return pl.concat([spans, wordless]).group_by("recording").max()


def _under_names(words: pl.DataFrame, names: Names, reference: Path) -> pl.DataFrame:
    """The words, with their recordings named as the audio's are."""
    found = {name: names.find(name, reference) for name in words["recording"].unique()}
    renamed = {name: clip.name for name, clip in found.items() if clip}
    return words.with_columns(pl.col("recording").replace(renamed))
