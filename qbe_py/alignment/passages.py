"""Sentences grouped by the audio that they share, and cut into lines that align at once."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from qbe_py.alignment.transcripts import Sentence
from qbe_py.audio.clip import Clip

_LONGEST_LINE = 80
_PIECE = 25
"""Words. A longer line than _LONGEST_LINE is a paragraph, and is judged in pieces of this."""


class Line(NamedTuple):
    words: slice
    """Of its passage's words."""
    where: str


class Passage(NamedTuple):
    """One sentence with times of its own, or all that are said in a recording, in order."""

    clip: Clip
    words: tuple[str, ...]
    lines: tuple[Line, ...]


def passages_of(sentences: Iterable[Sentence]) -> list[Passage]:
    """A sentence that is given twice, with its times, counts once."""
    grouped: dict[tuple[object, ...], list[Sentence]] = {}
    for sentence in sentences:
        if sentence.clip.end is None:
            grouped.setdefault((sentence.clip,), []).append(sentence)
        else:
            grouped.setdefault((sentence.clip, sentence.words), [sentence])
    return [
        Passage(own[0].clip, tuple(word for s in own for word in s.words), tuple(_lines(own)))
        for own in grouped.values()
    ]


def _lines(sentences: Iterable[Sentence]) -> Iterator[Line]:
    first = 0
    for _, words, where in sentences:
        pieces = len(words) // _PIECE if len(words) > _LONGEST_LINE else 1
        for start, stop in pairwise(np.linspace(0, len(words), pieces + 1, dtype=int).tolist()):
            part = f", from word {start + 1} ('{' '.join(words[start : start + 3])}')"
            yield Line(slice(first + start, first + stop), where + part * (pieces > 1))
        first += len(words)
