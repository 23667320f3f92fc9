"""The queries that an archive is searched for in training, and where their terms truly are."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from msgspec.structs import replace

from qbe_py import Index, Query
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import read
from qbe_py.encoding.examples import Example
from tools.rescorer.material import Split

_CUT_QUERIES, _TYPED_QUERIES = 90, 40
_CUT_SECONDS = (0.36, 1.2)
_LEAST_LETTERS = 4


class Word(NamedTuple):
    recording: str
    start: float
    end: float


class Term(NamedTuple):
    kind: str
    """`given` by the split, `cut` out of a recording, `pointed` at in one, or `typed`."""
    query: Query
    occurrences: list[Word]
    """In the archive."""
    cut_from: str | None = None
    """A recording that the query is not to be searched for in."""
    example: Example | None = None
    """Its one example, if that has no file."""


def terms_of(split: Split, data: Path, index: Index) -> list[Term]:
    folder, rng = data / split.path, np.random.default_rng(0)
    words = _words(folder / "words.ctm")
    inside = defaultdict[str, list[Word]](list)
    for text, own in words.items():
        inside[text] = [word for word in own if word.recording in index.recordings]
    texts, terms = [], []
    for name, text, file in _given(folder):
        terms.append(Term("given", Query(name, (Clip(name, str(file)),)), inside[text]))
        texts.append(text)
    for number, (text, word) in enumerate(
        _cuts(words, inside, rng) if split.has_word_times else ()
    ):
        name, others = f"cut {number}", [w for w in inside[text] if w.recording != word.recording]
        clip = Clip(name, str(next(folder.glob(f"audio/{word.recording}.*"))), word.start, word.end)
        if number % 3:
            alone = Example(Clip(name, f"<{name}>"), *read(clip))
            terms.append(Term("cut", Query(name, (alone.clip,)), others, word.recording, alone))
        else:
            if word.recording in index.recordings:
                clip = replace(clip, path=index.recordings[word.recording].path)
            terms.append(Term("pointed", Query(name, (clip,)), others, word.recording))
        texts.append(text)
    for text in list(dict.fromkeys(texts))[:_TYPED_QUERIES]:
        terms.append(Term("typed", Query(f"typed {text}", (), text), inside[text]))
    return terms


def _words(ctm: Path) -> dict[str, list[Word]]:
    words = defaultdict(list)
    for line in ctm.read_text(encoding="utf-8").splitlines():
        recording, _, start, duration, text = line.split()[:5]
        words[text].append(Word(recording, float(start), float(start) + float(duration)))
    return words


def _given(folder: Path) -> Iterator[tuple[str, str, Path]]:
    """The name, the term and the file of each of the split's own queries."""
    if (folder / "queries.tsv").exists():
        files = {file.stem: file for file in (folder / "queries").iterdir()}
        table = pl.read_csv(folder / "queries.tsv", separator="\t", infer_schema=False)
        yield from ((name, text, files[name]) for name, text in table["query", "term"].rows())


def _cuts(
    words: Mapping[str, list[Word]], inside: Mapping[str, list[Word]], rng: np.random.Generator
) -> list[tuple[str, Word]]:
    """One token each of some terms that the archive also has in another recording."""
    shortest, longest = _CUT_SECONDS
    cuts = []
    for text, own in words.items():
        usable = [word for word in own if shortest <= word.end - word.start <= longest]
        if usable and len(text) >= _LEAST_LETTERS:
            word = usable[rng.integers(len(usable))]
            if others := sum(other.recording != word.recording for other in inside[text]):
                # Users ask for words of some frequency, though most words are rare.
                cuts.append((rng.exponential() / others, text, word))
    return [(text, word) for _, text, word in sorted(cuts)[:_CUT_QUERIES]]
