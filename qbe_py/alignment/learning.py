"""What transcripts give a search: how spellings sound, and real examples of their words."""

import logging
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from qbe_py.alignment.aligner import Aligner, Lesson, Times
from qbe_py.alignment.passages import Passage
from qbe_py.audio.clip import Clip
from qbe_py.encoding.examples import SHORTEST_SECONDS
from qbe_py.errors import InputError
from qbe_py.faults import OnFault
from qbe_py.spelling import letters
from qbe_py.spelling.cache import Cache
from qbe_py.tokenizers.base import Model

log = logging.getLogger(__name__)

MOST_EXAMPLES = 8
_ENOUGH_EXAMPLES = 4
"""Sentences outside the learned sample are aligned only to bring a term up to so many."""
_LEAST_CONFIDENCE = 0.1
_MOST_NAMED = 10


class _Token(NamedTuple):
    """One place in the transcripts."""

    passage: int
    word: int


class Learned:
    def __init__(
        self,
        aligner: Aligner,
        passages: Sequence[Passage],
        cache: Cache,
        reading: object,
        on_fault: OnFault,
    ) -> None:
        """Learn from the passages, unless that is cached. `reading` is how words are pronounced."""
        self._aligner, self._passages, self._on_fault = aligner, passages, on_fault
        self._cache, self._key = cache, (reading, _contents(passages))
        arrays = cache.get("lesson", self._key, self._learn)
        self.lesson = Lesson(arrays.pop("weights"), float(arrays.pop("usual_margin")))
        self._times = _unpacked(arrays)
        self._name_left_out()
        self._tokens: dict[str, list[_Token]] = {}
        for number, passage in enumerate(passages):
            for at, word in enumerate(passage.words):
                self._tokens.setdefault(word, []).append(_Token(number, at))
        self._forms: dict[str, list[str]] = {}
        for word in self._tokens:
            self._forms.setdefault(_without_tones(word), []).append(word)

    def examples(self, words: Sequence[str]) -> list[Clip]:
        """The surest places at which the transcripts hold a term.

        Places that differ from it in tone marks or accents count only if there is no other.
        """
        tokens = self._find(words, _comparable) or self._find(words, _without_tones)
        spans = self._spans(tokens, len(words))
        unaligned = dict.fromkeys(t.passage for t in tokens if t.passage not in self._times)
        if numbers := list(unaligned)[: max(0, _ENOUGH_EXAMPLES - len(spans))]:
            further = self._cache.get("times", (self._key, numbers), lambda: self._align(numbers))
            spans = self._spans(tokens, len(words), _unpacked(further))
        return spans[:MOST_EXAMPLES]

    def _learn(self) -> Model:
        log.info("Learning from the transcripts")
        lesson, times = self._aligner.learn(self._passages, self._on_fault)
        if lesson.weights is None:
            raise InputError(
                "no sentence of the transcripts matches its audio. Check --transcript-tier, the "
                "recordings and --language"
            )
        learned = {"weights": lesson.weights, "usual_margin": np.asarray(lesson.usual_margin)}
        return learned | _packed(times)

    def _align(self, numbers: Sequence[int]) -> Model:
        passages = [self._passages[number] for number in numbers]
        times = self._aligner.align(passages, self.lesson, self._on_fault)
        return _packed(dict(zip(numbers, times, strict=True)))

    def _name_left_out(self) -> None:
        faults = [
            fault
            for number, times in self._times.items()
            for fault in self._aligner.left_out(self._passages[number], times)
        ]
        unheard = (self._passages[number] for number, own in self._times.items() if not len(own))
        faults += [f"{passage.lines[0].where}: its audio cannot be read" for passage in unheard]
        for fault in faults[:_MOST_NAMED]:
            log.warning(f"Not learned from: {fault}")
        if len(faults) > _MOST_NAMED:
            log.warning(f"{len(faults) - _MOST_NAMED:,} more were left out: `qbe align` names all")

    def _find(self, words: Sequence[str], form: Callable[[str], str]) -> list[_Token]:
        """Where the words begin, as compared in that form."""
        wanted = [form(word) for word in words]
        return [
            token
            for first in self._forms.get(_without_tones(words[0]), ())
            for token in self._tokens[first]
            if [*map(form, self._passages[token.passage].words[token.word :][: len(words)])]
            == wanted
        ]

    def _spans(
        self, tokens: Iterable[_Token], length: int, further: dict[int, Times] | None = None
    ) -> list[Clip]:
        """The clips of those runs of `length` words that are aligned well, the surest first."""
        times, found = self._times | (further or {}), []
        for passage, word in tokens:
            if len(own := times.get(passage, np.empty((0, 3)))[word : word + length]):
                start, end, confidence = own[0, 0], own[-1, 1], own[:, 2].mean()
                if confidence >= _LEAST_CONFIDENCE and end - start >= SHORTEST_SECONDS:
                    clip = replace(self._passages[passage].clip, start=float(start), end=float(end))
                    found.append((confidence, clip))
        return [clip for _, clip in sorted(found, key=lambda pair: -pair[0])]


def _contents(passages: Sequence[Passage]) -> list[object]:
    """All of the transcripts and their audio that what is learned depends on."""
    stamps = {path: _stamp(Path(path)) for path in {passage.clip.path for passage in passages}}
    return [
        (stamps[clip.path], clip.start, clip.end, clip.channel, words, [k.words for k in lines])
        for clip, words, lines in passages
    ]


def _stamp(audio: Path) -> tuple[str, int, int]:
    """A file's name, size and date. An index may outlive its recordings."""
    status = audio.stat() if audio.exists() else None
    return (audio.name, status.st_size, status.st_mtime_ns) if status else (str(audio), 0, 0)


def _packed(times: dict[int, Times]) -> Model:
    return {
        "passages": np.array(list(times)),
        "lengths": np.array([len(own) for own in times.values()]),
        "times": np.concatenate(list(times.values())),
    }


def _unpacked(arrays: Model) -> dict[int, Times]:
    each = np.split(arrays["times"], np.cumsum(arrays["lengths"])[:-1])
    return dict(zip(arrays["passages"].tolist(), each, strict=True))


def _comparable(word: str) -> str:
    return unicodedata.normalize("NFC", letters.with_one_apostrophe(word.casefold()))


def _without_tones(word: str) -> str:
    return letters.without_accents(letters.regular(word.casefold()))
