"""English speech with word and phone times, for the demo corpus."""

from collections.abc import Sequence
from typing import NamedTuple

import espeakng_loader
import numpy as np

from qbe_py.annotations.tiers import Interval
from qbe_py.arrays import Floats
from qbe_py.synthesis.library import PHONEME, WORD, Event, Library

_STRESS = "',%="

_ARPABET = {
    espeak: arpabet.split("+")
    for arpabet, names in {
        "aa": "0 A:", "ae": "a aa", "ah": "V @ @2 @5 a# @-", "ao": "O O: O2", "aw": "aU",
        "ay": "aI", "eh": "E", "er": "3 3:", "ey": "eI", "ih": "I I2 I#", "iy": "i i:",
        "ow": "oU", "oy": "OI", "uh": "U", "uw": "u:",
        "aa+r": "A@", "ao+r": "O@ o@", "eh+r": "e@", "ih+r": "i@3", "uh+r": "U@",
        "ah+l": "@L", "iy+ah": "i@",
        "ch": "tS", "dh": "D", "hh": "h", "jh": "dZ", "ng": "N", "r": "r r-", "sh": "S",
        "t": "t t# t2 ?", "th": "T", "y": "j ;", "zh": "Z",
        **{same: same for same in "bdfgklmnpsvwz"},
    }.items()
    for espeak in names.split()
}  # fmt: skip


class Speech(NamedTuple):
    samples: Floats
    words: list[Interval]
    phones: list[Interval]
    """Lower-case ARPAbet, with gaps where there is silence."""


class Espeak:
    """American English. The library keeps state, so only a fresh process repeats exactly."""

    def __init__(self) -> None:
        self._library = Library(espeakng_loader.get_library_path(), espeakng_loader.get_data_path())
        self.rate = self._library.rate

    def say(self, text: str, voice: str, words_a_minute: int, pitch: int) -> Speech:
        """`voice` is one of eSpeak's variants, and `pitch` runs from 0 to 100."""
        self._library.choose(f"en-us+{voice}", words_a_minute, pitch)
        audio, events = self._library.say(text)
        samples = np.frombuffer(audio, np.int16) / 32768
        spelled = _phones_by_word(events, len(samples) / self.rate)
        words = [
            Interval(phones[0].start, phones[-1].end, word)
            for word, phones in zip(text.split(), spelled, strict=True)
        ]
        return Speech(samples, words, [phone for phones in spelled for phone in phones])


def _phones_by_word(events: Sequence[Event], duration: float) -> list[list[Interval]]:
    ends = iter([*(event.seconds for event in events if event.kind == PHONEME), duration][1:])
    words: list[list[Interval]] = []
    for kind, start, stressed in events:
        name = stressed.lstrip(_STRESS)
        if kind == WORD:
            words.append([])
        elif kind == PHONEME and (end := next(ends)) > start and not name.startswith("_"):
            edges = np.linspace(start, end, len(_ARPABET[name]) + 1).round(3).tolist()
            words[-1] += map(Interval, edges, edges[1:], _ARPABET[name])
    return words
