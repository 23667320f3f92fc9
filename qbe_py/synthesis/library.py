"""eSpeak NG's C interface, and a program that answers one request with it.

The library sets the locale, is not safe in threads, and carries its oscillators from one utterance
into the next. So searches reach it only through that program: see `qbe_py.synthesis.voice`. The
file imports nothing but the standard library, so that the program starts in a few milliseconds.
"""

import ctypes
import os
import pickle
import sys
from typing import Any, NamedTuple

# Constants of speak_lib.h.
_SYNCHRONOUS, _PHONEME_EVENTS, _DONT_EXIT = 2, 0x0001, 0x8000
_RATE, _PITCH = 1, 3
_LAST, WORD, PHONEME = 0, 1, 7
_CHARACTER, _UTF8, _MNEMONICS = 1, 1, 0x100
_IPA = 0x02
SEPARATOR = "|"
"""Stands between the sounds of a transcription."""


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


class _Voice(ctypes.Structure):
    """The first fields of espeak_VOICE. `languages` starts with a byte of priority."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("languages", ctypes.c_char_p),
        ("identifier", ctypes.c_char_p),
    )


_Callback = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.POINTER(ctypes.c_short), ctypes.c_int, ctypes.POINTER(_Event)
)


class Event(NamedTuple):
    """The start of a WORD or of a PHONEME."""

    kind: int
    seconds: float
    phoneme: str


class Library:
    def __init__(self, path: str, data: str) -> None:
        self._library = ctypes.CDLL(path)
        self._library.espeak_TextToPhonemes.restype = ctypes.c_char_p
        self._library.espeak_ListVoices.restype = ctypes.POINTER(ctypes.POINTER(_Voice))
        options = _PHONEME_EVENTS | _DONT_EXIT
        self.rate: int = self._library.espeak_Initialize(
            _SYNCHRONOUS, 0, os.fsencode(data), options
        )
        if self.rate <= 0:
            raise OSError(f"eSpeak NG could not load its data from {data}")
        self._library.espeak_ng_SetRandSeed(ctypes.c_long(1))
        self._pieces: list[bytes] = []
        self._events: list[Event] = []
        self._callback = _Callback(self._receive)
        self._library.espeak_SetSynthCallback(self._callback)

    def voices(self) -> list[tuple[str, str, str]]:
        """Each voice's file, the code of its language, and its name."""
        listed, found = self._library.espeak_ListVoices(None), []
        for pointer in listed:
            if not pointer:
                break
            voice = pointer.contents
            fields = voice.identifier, voice.languages[1:], voice.name
            found.append((fields[0].decode(), fields[1].decode(), fields[2].decode()))
        return found

    def choose(self, voice: str, words_a_minute: int, pitch: int) -> None:
        """Set the voice, such as `sw` or `sw+f2`. `pitch` runs from 0 to 100."""
        if (
            self._library.espeak_SetVoiceByName(voice.encode())
            or self._library.espeak_SetParameter(_RATE, words_a_minute, 0)
            or self._library.espeak_SetParameter(_PITCH, pitch, 0)
        ):
            raise OSError(f"eSpeak NG could not load the voice {voice}")

    def transcribe(self, text: str) -> str:
        """The text in IPA. Where another language's rules take over, its code is in brackets."""
        rest, clauses = ctypes.c_char_p(text.encode()), []
        mode = _IPA | ord(SEPARATOR) << 8
        while rest.value is not None:
            clauses.append(self._library.espeak_TextToPhonemes(ctypes.byref(rest), _UTF8, mode))
        return b" ".join(clauses).decode(errors="replace").strip()

    def say(self, text: str) -> tuple[bytes, list[Event]]:
        """16-bit samples and their events. Text in [[double brackets]] is names of phonemes."""
        self._pieces, self._events = [], []
        encoded = text.encode()
        size, flags = ctypes.c_size_t(len(encoded) + 1), _UTF8 | _MNEMONICS
        if self._library.espeak_Synth(encoded, size, 0, _CHARACTER, 0, flags, None, None):
            raise OSError(f"eSpeak NG could not say '{text}'")
        return b"".join(self._pieces), self._events

    def _receive(self, samples: Any, count: int, events: Any) -> int:
        if count > 0:
            self._pieces.append(ctypes.string_at(samples, 2 * count))
        index = 0
        while (event := events[index]).type != _LAST:
            name = event.name.decode(errors="replace") if event.type == PHONEME else ""
            self._events.append(Event(event.type, event.audio_position / 1000, name))
            index += 1
        return 0


def _apart(library: Library, action: str, text: str) -> Any:
    """Act on a text in a copy of this process, so that no state is kept. None if it crashed."""
    source, sink = os.pipe()
    if (child := os.fork()) == 0:
        try:
            answer = library.say(text)[0] if action == "say" else library.transcribe(text)
            with os.fdopen(sink, "wb") as pipe:
                pickle.dump(answer, pipe)
        finally:
            os._exit(0)
    os.close(sink)
    with os.fdopen(source, "rb") as pipe:
        reply = pipe.read()
    os.waitpid(child, 0)
    return pickle.loads(reply) if reply else None


def _answer() -> None:
    action, voice, texts = pickle.load(sys.stdin.buffer)
    # The library prints its complaints, which must not get among the answers.
    with os.fdopen(os.dup(1), "wb") as out:
        os.dup2(2, 1)
        library = Library(*sys.argv[1:])
        if action == "voices":
            pickle.dump(library.voices(), out)
        else:
            library.choose(*voice)
            pickle.dump([_apart(library, action, text) for text in texts], out)


if __name__ == "__main__":
    _answer()
