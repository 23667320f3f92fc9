"""Voices that give the same answer for a text whatever was asked before, on any thread."""

import pickle
import subprocess
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np

from qbe_py.arrays import Floats

RATE = 22050
"""Of all of eSpeak NG's own voices."""


class Voice(NamedTuple):
    name: str
    """A language's voice, and perhaps a variant of it: `sw`, `sw+f2`."""
    words_a_minute: int = 175
    pitch: int = 50
    """From 0 to 100."""

    def transcribe(self, texts: Sequence[str]) -> list[str]:
        """Each text as `Library.transcribe` gives it, or empty if the voice cannot read it."""
        return [ipa or "" for ipa in _ask("transcribe", self, texts)] if texts else []

    def say(self, texts: Sequence[str]) -> list[Floats]:
        """Each text's samples at RATE, with no silence around them. There may be none."""
        return [
            np.trim_zeros(np.frombuffer(samples or b"", np.int16)).astype(np.float32) / 32768
            for samples in (_ask("say", self, texts) if texts else [])
        ]


class Installed(NamedTuple):
    code: str
    """The name of the voice's file, which chooses it."""
    tag: str
    """Its language's, as in BCP 47."""
    name: str


@cache
def installed_voices() -> list[Installed]:
    return [
        Installed(PurePath(file).name.lower(), tag.lower(), name.strip())
        for file, tag, name in _ask("voices", (), [])
    ]


def _ask(action: str, voice: Sequence[object], texts: Sequence[str]) -> list[Any]:
    import espeakng_loader

    from qbe_py.synthesis import library

    paths = espeakng_loader.get_library_path(), espeakng_loader.get_data_path()
    done = subprocess.run(
        [sys.executable, "-I", "-S", library.__file__, *paths],
        input=pickle.dumps((action, tuple(voice), list(texts))),
        capture_output=True,
    )
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise OSError(f"eSpeak NG failed with status {done.returncode}: {cause}")
    return pickle.loads(done.stdout)
