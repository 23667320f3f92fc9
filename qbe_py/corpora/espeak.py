"""Speech with word and phone times, from the eSpeak NG library that espeakng-loader ships."""

import ctypes
from typing import Any, NamedTuple

import espeakng_loader
import numpy as np

from qbe_py.annotations.tiers import Interval
from qbe_py.arrays import Floats

# Constants of speak_lib.h.
_SYNCHRONOUS, _PHONEME_EVENTS, _DONT_EXIT = 2, 0x0001, 0x8000
_RATE, _PITCH = 1, 3
_LAST, _WORD, _PHONEME = 0, 1, 7
_CHARACTER, _UTF8 = 1, 1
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


class _Event(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int),
        ("unique_identifier", ctypes.c_uint),
        ("text_position", ctypes.c_int),
        ("length", ctypes.c_int),
        ("audio_position", ctypes.c_int),
        ("sample", ctypes.c_int),
        ("user_data", ctypes.c_void_p),
        ("name", ctypes.c_char * 8),
    )


_Callback = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.POINTER(_Event)
)


class Speech(NamedTuple):
    samples: Floats
    words: list[Interval]
    phones: list[Interval]
    """Lower-case ARPAbet, with gaps where there is silence."""


class Espeak:
    """American English. The library keeps state, so only a fresh process repeats exactly."""

    def __init__(self) -> None:
        self._library = ctypes.CDLL(espeakng_loader.get_library_path())
        data = espeakng_loader.get_data_path().encode()
        options = _PHONEME_EVENTS | _DONT_EXIT
        self.rate: int = self._library.espeak_Initialize(_SYNCHRONOUS, 0, data, options)
        if self.rate <= 0:
            raise OSError(f"eSpeak NG could not load its data from {data.decode()}")
        self._library.espeak_ng_SetRandSeed(ctypes.c_long(1))
        self._pieces: list[bytes] = []
        self._events: list[tuple[int, float, str]] = []
        self._callback = _Callback(self._receive)
        self._library.espeak_SetSynthCallback(self._callback)

    def say(self, text: str, voice: str, words_a_minute: int, pitch: int) -> Speech:
        """`voice` is one of eSpeak's variants, and `pitch` runs from 0 to 100."""
        self._pieces, self._events = [], []
        encoded = text.encode()
        size = ctypes.c_size_t(len(encoded) + 1)
        if (
            self._library.espeak_SetVoiceByName(f"en-us+{voice}".encode())
            or self._library.espeak_SetParameter(_RATE, words_a_minute, 0)
            or self._library.espeak_SetParameter(_PITCH, pitch, 0)
            or self._library.espeak_Synth(encoded, size, 0, _CHARACTER, 0, _UTF8, None, None)
        ):
            raise OSError(f"eSpeak NG could not say '{text}' in the voice {voice}")
        samples = np.frombuffer(b"".join(self._pieces), np.int16) / 32768
        spelled = self._phones_by_word(len(samples) / self.rate)
        words = [
            Interval(phones[0].start, phones[-1].end, word)
            for word, phones in zip(text.split(), spelled, strict=True)
        ]
        return Speech(samples, words, [phone for phones in spelled for phone in phones])

    def _receive(self, samples: Any, count: int, events: Any) -> int:
        if count > 0:
            self._pieces.append(ctypes.string_at(samples, 2 * count))
        index = 0
        while (event := events[index]).type != _LAST:
            name = event.name.decode().lstrip(_STRESS) if event.type == _PHONEME else ""
            self._events.append((event.type, event.audio_position / 1000, name))
            index += 1
        return 0

    def _phones_by_word(self, duration: float) -> list[list[Interval]]:
        ends = iter([*(time for kind, time, _ in self._events if kind == _PHONEME), duration][1:])
        words: list[list[Interval]] = []
        for kind, start, name in self._events:
            if kind == _WORD:
                words.append([])
            elif kind == _PHONEME and (end := next(ends)) > start and not name.startswith("_"):
                edges = np.linspace(start, end, len(_ARPABET[name]) + 1).round(3).tolist()
                words[-1] += map(Interval, edges, edges[1:], _ARPABET[name])
        return words
