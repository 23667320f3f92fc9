"""A `Reference` from the files that a user has, which may be the labels alone."""

from pathlib import Path

import polars as pl

from qbe_py.annotations import labels
from qbe_py.annotations.nist import EXCERPTS, read_ecf, read_terms
from qbe_py.corpora.reference import Reference
from qbe_py.errors import InputError
from qbe_py.tables import read_table, refuse


def read_truth(
    hits: pl.DataFrame,
    words: pl.DataFrame,
    reference: Path,
    terms: Path | None,
    ecf: Path | None,
    audio: Path | None,
) -> Reference:
    """`words` are those of `reference`. With no `ecf` or `audio`, they say where recordings end."""
    asked = hits["query"].unique().to_list()
    texts = _terms(terms, asked) if terms else {name: name for name in asked}
    if not texts:
        raise InputError("there are no hits, and no --terms to say what was searched for")
    if ecf:
        return Reference(words, texts, read_ecf(ecf).select(EXCERPTS.names()))
    if audio:
        words, ends = _heard(words, reference, audio)
    else:
        ends = _labelled(words, reference)
    sides = [table.select("recording", "channel") for table in (words, hits) if "channel" in table]
    channels = pl.concat(side.unique().cast(sides[0].schema) for side in sides).unique()
    excerpts = ends.join(channels, "recording", how="left").with_columns(
        pl.col("channel").fill_null(words["channel"].min() or 1), start=0.0
    )
    return Reference(words, texts, excerpts.select(EXCERPTS.names()))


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


def _labelled(words: pl.DataFrame, reference: Path) -> pl.DataFrame:
    """recording, end: all that have a word, or a TextGrid or EAF of their own."""
    annotated = [
        (labels.labelled_recording(file, reference), 0.0)
        for file in labels.label_files(reference)
        if file.suffix.lower() in labels.TIERED
    ]
    spans = words.select("recording", "end")
    spans = pl.concat([spans, pl.DataFrame(annotated, spans.schema, orient="row")])
    return spans.group_by("recording").max()


def _heard(words: pl.DataFrame, reference: Path, audio: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The words under the audio's names, and each recording's end."""
    from qbe_py.audio.discover import find_recordings
    from qbe_py.corpora.names import Names
    from qbe_py.corpora.split import whole_excerpts

    recordings = find_recordings(audio)
    names = Names(recordings)
    found = {name: names.find(name, reference) for name in words["recording"].unique()}
    renamed = {name: clip.name for name, clip in found.items() if clip}
    ends = whole_excerpts(recordings).select("recording", "end")
    return words.with_columns(pl.col("recording").replace(renamed)), ends
