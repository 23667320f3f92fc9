"""The forms in which a search takes its queries."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from qbe_py.arrays import Floats
from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.decode import RATES
from qbe_py.corpora.queries import parse_queries
from qbe_py.encoding.examples import LONGEST_SECONDS, Example
from qbe_py.errors import InputError
from qbe_py.faults import OnFault, reporting
from qbe_py.wordlists.splitting import sounds_like_wordlist, split_wordlist
from qbe_py.wordlists.words import Words, read_words

log = logging.getLogger(__name__)

_SENTENCE_WORDS = 3
"""Labels that mostly have this many words or more are taken for sentences."""


class Audio(NamedTuple):
    """A spoken example in memory: (samples,) or (samples, channels), float or signed integer."""

    samples: ArrayLike
    rate: int


Spec = str | os.PathLike[str]
"""Anything that `qbe search` takes as a QUERY."""
Queries = (
    Spec
    | Audio
    | Query
    | Sequence[Spec | Query]
    | Mapping[str, Spec | Audio | Sequence[Spec | Audio]]
)


class Requests:
    """The queries of one search, gathered from all that was given. Their audio is not read yet."""

    def __init__(
        self,
        archive: Mapping[str, Clip],
        channel: int | None,
        tier: str | None,
        spelled: bool,
        on_fault: OnFault,
    ) -> None:
        """With `spelled`, the terms of tables, tiers, mappings and wordlists are spellings."""
        self._archive, self._channel, self._tier = archive, channel, tier
        self._spelled, self._on_fault = spelled, on_fault
        self._queries: dict[str, Query] = {}
        self.in_memory: dict[Clip, Example] = {}
        """The examples that have no file."""

    @property
    def queries(self) -> list[Query]:
        return list(self._queries.values())

    def add(self, given: Queries, words: Words | None = None) -> None:
        """A Query is taken as it is. `words` name the entries of the one wordlist that is given."""
        if isinstance(given, Audio):
            self._add(Query("query", tuple(self._examples("query", given))))
        elif isinstance(given, Mapping):
            for term, own in given.items():
                several = [own] if isinstance(own, str | os.PathLike | Audio) else own
                clips = [clip for one in several for clip in self._examples(term, one)]
                self._add(Query(term, tuple(clips), term if self._spelled else ""))
        else:
            listed = [given] if isinstance(given, str | os.PathLike | Query) else given
            parsed = self._parsed([spec for spec in listed if not isinstance(spec, Query)])
            _warn_of_sentences(parsed)
            ready = [query for query in listed if isinstance(query, Query)]
            for query in (*ready, *self._with_wordlists_split(parsed, words)):
                self._add(query)

    def add_text(self, text: str | Iterable[str]) -> None:
        """Typed terms. One that is already a query's name becomes that query's spelling."""
        for typed in [text] if isinstance(text, str) else text:
            if not (term := " ".join(typed.split())):
                raise InputError("a typed query is empty")
            self._add(Query(term, (), term))

    def _with_wordlists_split(self, queries: Sequence[Query], words: Words | None) -> list[Query]:
        """With `words`, the one recording among the queries is a wordlist however it sounds."""
        recordings = sum(map(_is_one_recording, queries))
        if words is not None and recordings != 1:
            raise InputError(f"--words names the entries of one recording, not of {recordings}")
        names, split = None if words is None else read_words(words), list[Query]()
        for query in queries:
            with reporting(self._on_fault if len(queries) > 1 else None):
                if _is_one_recording(query) and (names or _is_wordlist(query)):
                    split += self._entries(query, names, among_others=len(queries) > 1)
                else:
                    split.append(query)
        return split

    def _entries(
        self, query: Query, names: Sequence[str] | None, among_others: bool
    ) -> list[Query]:
        entries = split_wordlist(query.examples[0], names)
        log.info(f"{query.name} is a wordlist of {len(entries):,} entries")
        if names and self._spelled:
            return [replace(entry, spelling=entry.name) for entry in entries]
        if among_others and not names:
            return [replace(entry, name=f"{query.name} {entry.name}") for entry in entries]
        return entries

    def _add(self, query: Query) -> None:
        """A query of the same name as an earlier one adds to that."""
        if earlier := self._queries.get(query.name):
            query = Query(
                query.name,
                earlier.examples + query.examples,
                query.spelling or earlier.spelling,
                earlier.right + query.right,
                earlier.wrong + query.wrong,
            )
        self._queries[query.name] = query

    def _parsed(self, specs: Sequence[Spec]) -> list[Query]:
        if not specs:
            return []
        return parse_queries(
            [os.fspath(spec) for spec in specs],
            self._tier,
            self._channel,
            self._archive,
            spelled=self._spelled,
            on_fault=self._on_fault,
        )

    def _examples(self, term: str, given: Spec | Audio) -> list[Clip]:
        if not isinstance(given, Audio):
            return [clip for query in self._parsed([given]) for clip in query.examples]
        earlier = sum(clip.name == term for clip in self.in_memory)
        clip = Clip(term, f"<{term} {earlier + 1}>" if earlier else f"<{term}>")
        self.in_memory[clip] = Example(clip, _mono(term, given), int(given.rate))
        return [clip]


def is_named_after(query: Query, clip: Clip) -> bool:
    """A file's query has the file's name, after any folders that tell it from namesakes."""
    return f"/{query.name}".endswith(f"/{clip.name}")


def files_in(queries: Any) -> list[Path]:
    """The paths that are named anywhere in some `Queries`."""
    if isinstance(queries, str | os.PathLike):
        return [Path(queries)]
    if isinstance(queries, Audio | Query):
        return []
    parts = queries.values() if isinstance(queries, Mapping) else queries
    return [path for part in parts for path in files_in(part)]


def _is_one_recording(query: Query) -> bool:
    """Whether the query is a file or a span that was given by itself, and not as a term."""
    return (
        len(query.examples) == 1 and not query.spelling and is_named_after(query, query.examples[0])
    )


def _is_wordlist(query: Query) -> bool:
    """A span that is short enough to be a query is one."""
    [clip] = query.examples
    if clip.end is not None and clip.end - clip.start <= LONGEST_SECONDS:
        return False
    return sounds_like_wordlist(clip)


def _warn_of_sentences(queries: Sequence[Query]) -> None:
    labelled = [q for q in queries if q.examples and not is_named_after(q, q.examples[0])]
    sentences = [
        query.name
        for query in labelled
        if sum(not word[0].isdecimal() for word in query.name.split()) >= _SENTENCE_WORDS
    ]
    if 2 * len(sentences) > len(labelled):
        log.warning(
            f"Most of these queries are sentences, such as '{sentences[0][:40]}', and each is "
            "searched for as a whole. To search for their words, give their file as --transcripts, "
            "with --language and --text WORD, or get word times from `qbe align`"
        )


def _mono(name: str, audio: Audio) -> Floats:
    given = np.asarray(audio.samples)
    mono = given.ndim == 1 or (given.ndim == 2 and given.shape[0] > given.shape[1])
    if not (mono and given.size and given.dtype.kind in "fi" and np.isfinite(given).all()):
        raise InputError(
            f"query {name}: expected finite numbers, shaped (samples,) or (samples, channels), "
            f"not {given.dtype} of the shape {given.shape}"
        )
    if audio.rate not in RATES:
        raise InputError(f"query {name}: {audio.rate} is not a sample rate in hertz")
    samples = given.reshape(len(given), -1).mean(axis=1, dtype=np.float32)
    if given.dtype.kind == "i":
        samples /= 32768 if np.abs(samples).max() <= 32768 else 2**31
    return samples
