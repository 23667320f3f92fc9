"""Spoken examples as a marks file keeps them, so that a term depends on no other file."""

import hashlib
import io

import soundfile

from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import read
from qbe_py.marks.records import NewExample, Place


def stored_example(clip: Clip) -> NewExample:
    """The clip's sound as FLAC. Its digest is that of the FLAC file."""
    samples, rate = read(clip)
    file = io.BytesIO()
    # 32-bit float recorders go past full scale, and quiet ones need more than 16 bits.
    soundfile.write(file, samples / max(1, abs(samples).max()), rate, "PCM_24", format="FLAC")
    flac = file.getvalue()
    return NewExample(
        clip.name, Place(hashlib.sha256(flac).hexdigest(), 0, len(samples) / rate), flac
    )
