"""TIMIT as the LDC distributes it, less the SA sentences that every speaker reads.

A query is a span of a searched recording, as in Saxena 2015, so its clip has that recording's path.
"""

import random
from collections import defaultdict
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from qbe_py.annotations.labels import LABELS, fold
from qbe_py.annotations.tiers import Interval
from qbe_py.audio.clip import Clip, Query
from qbe_py.corpora.examples import span_name
from qbe_py.corpora.layouts import Timit
from qbe_py.corpora.manifest import Manifest
from qbe_py.corpora.reference import Reference
from qbe_py.corpora.split import Split, descend, files_ending, markers, whole_excerpts
from qbe_py.errors import InputError
from qbe_py.tables import read_text

RATE = 16000
"""Labels count samples at this rate."""
QUERY_SYLLABLES = range(2, 6)
QUERY_OCCURRENCES = range(7, 25)
QUERIES = 50

_NUCLEI = frozenset(
    {"aa", "ae", "ah", "ao", "aw", "ay", "eh", "er", "ey", "ih", "iy", "ow", "oy", "uh", "uw"}
    | {"ax", "ax-h", "axr", "ix", "ux", "el", "em", "en", "eng"}
)
"""ARPAbet's vowels, then TIMIT's further vowels and syllabic consonants."""
_FOLDERS = {"train": "TRAIN", "eval": "TEST", "test": "TEST"}

Labels = dict[Clip, list[Interval]]


class _Sentence(NamedTuple):
    audio: Path
    phones: Path
    words: Path


def read(corpus: Timit, root: Path, split: str) -> Split:
    words: Labels = {}
    phones: Labels = {}
    for sentence in _sentences(root, split):
        speaker = sentence.audio.parent.name.lower()
        name = f"{speaker}_{sentence.audio.stem.lower()}"
        clip = Clip(name, str(sentence.audio), speaker=speaker)
        words[clip], phones[clip] = _intervals(sentence.words), _intervals(sentence.phones)
    queries = () if split == "train" else _cut_queries(corpus, root, words, phones)
    reference = Reference(
        _table(words),
        {query.name: query.name for query in queries},
        whole_excerpts(list(words)),
        synthetic=bool(markers(root)),
    )
    return Split(Manifest(tuple(words), queries), reference, _table(phones))


def _sentences(root: Path, split: str) -> list[_Sentence]:
    if split not in _FOLDERS:
        raise InputError(f"TIMIT has no split '{split}': set train: train, dev: null, eval: eval")
    folder = descend(root, _FOLDERS[split])
    files = files_ending(folder, ".wav", ".sph", ".phn", ".wrd") if folder else []
    groups: dict[str, dict[str, Path]] = defaultdict(dict)
    for file in files:
        # Some copies keep a converted SX1.WAV.wav beside each file.
        if file.stem.lower().startswith(("si", "sx")) and "." not in file.stem:
            ending = file.suffix.upper().replace(".SPH", ".WAV")
            groups[str(file.with_suffix("")).lower()][ending] = file
    if not groups:
        raise InputError(
            f"{root}: has no folder {_FOLDERS[split]} of sentences. Obtain TIMIT (LDC93S1) from "
            "the Linguistic Data Consortium and put its TRAIN and TEST folders there."
        )
    for group in groups.values():
        for ending in {".WAV", ".PHN", ".WRD"} - group.keys():
            raise InputError(f"{next(iter(group.values()))}: has no {ending} file beside it")
    return [_Sentence(g[".WAV"], g[".PHN"], g[".WRD"]) for _, g in sorted(groups.items())]


def _intervals(path: Path) -> list[Interval]:
    intervals = []
    for number, line in enumerate(read_text(path).lower().split("\n"), 1):
        match line.split():
            case [start, end, label] if start.isdecimal() and end.isdecimal():
                intervals.append(Interval(int(start) / RATE, int(end) / RATE, label))
            case [_, *_]:
                raise InputError(f"{path}, line {number}: a line is: first sample, last, label")
    return intervals


def _table(labels: Labels) -> pl.DataFrame:
    rows = [(clip.name, 1, *interval) for clip in labels for interval in labels[clip]]
    return pl.DataFrame(rows, schema=LABELS, orient="row")


def _cut_queries(corpus: Timit, root: Path, words: Labels, phones: Labels) -> tuple[Query, ...]:
    """One random occurrence of each term. The paper lists no terms, only the rules of 5.3."""
    tokens = defaultdict(list)
    for clip in words:
        for word in words[clip]:
            tokens[word.label].append((clip, word))
    draw = random.Random(corpus.seed)
    terms = sorted(set(map(fold, corpus.terms)))
    if not terms:
        terms = sorted(
            term
            for term, found in tokens.items()
            if len(found) in QUERY_OCCURRENCES
            and median_low(_syllables(word, phones[clip]) for clip, word in found)
            in QUERY_SYLLABLES
        )
        terms = sorted(draw.sample(terms, min(QUERIES, len(terms))))
    if not terms:
        raise InputError(f"{root}: no word fits the rules for queries. List some under `terms`.")
    queries = []
    for term in terms:
        if term not in tokens:
            raise InputError(f"{root}: the term '{term}' is not in the test set")
        clip, word = draw.choice(tokens[term])
        name = span_name(clip, word.start, word.end)
        queries.append(Query(term, (replace(clip, name=name, start=word.start, end=word.end),)))
    return tuple(queries)


def _syllables(word: Interval, phones: list[Interval]) -> int:
    return sum(
        p.label in _NUCLEI and word.start <= (p.start + p.end) / 2 < word.end for p in phones
    )
