"""A linguist's folder of recordings, and `qbe serve` running on it."""

import re
import subprocess
import sys
from typing import NamedTuple

import numpy as np

from support.archives import samples_of, words_of
from support.marking import write_eaf
from support.media import write

RATE = 16000
_SENTENCES = 12
"""In each recording."""


class Word(NamedTuple):
    recording: str
    start: float
    end: float
    text: str


def write_field(demo, folder):
    """Writes two stories of synthetic speech, each with an EAF. Returns the words in them.

    Each EAF transcribes its story's first sentence.
    """
    sentences, words = iter(words_of(demo).items()), []
    for recording in ("anna/story", "ben/story"):
        own = [next(sentences) for _ in range(_SENTENCES)]
        sounds = [samples_of(demo, name)[0] for name, _ in own]
        offsets = np.cumsum([0, *map(len, sounds)]) / RATE
        for (_, said), offset in zip(own, offsets.tolist(), strict=False):
            words += [Word(recording, start + offset, end + offset, x) for start, end, x in said]
        write(folder / f"{recording}.wav", np.concatenate(sounds))
        first = " ".join(word for *_, word in own[0][1])
        write_eaf(folder / f"{recording}.eaf", "story.wav", first, 0, offsets[1])
    return words


def said_at(words, recording, start, end):
    """The word in the middle of a stretch."""
    middle = (start + end) / 2
    return next(
        (w.text for w in words if w.recording == recording and w.start < middle < w.end), ""
    )


class Server:
    """The command, on loopback and on a free port, which it keeps when it is started again."""

    def __init__(self):
        self._process, self.port = None, 0

    def start(self, archive, *options):
        command = [sys.executable, "-m", "qbe_py", "serve", archive, "--port", str(self.port)]
        command += ["--system", "light", "--threads", "1", "--no-browser", *options]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        line = self._process.stdout.readline()
        self.address, self.port = re.search(r"(http://127\.0\.0\.1:(\d+)/\S*)", line).groups()
        return self

    def stop(self, signal=9):
        """Returns the exit status."""
        if self._process:
            self._process.send_signal(signal)
            self._process.communicate()
            return self._process.returncode
        return None
