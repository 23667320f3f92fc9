"""Made-up frames that change as smoothly as speech does, with words put in at known places."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from qbe_py.matching.frames import Frames
from qbe_py.search.archive import Archive
from qbe_py.search.probe import Probe
from support.archives import write_stream

RATE = 50
WORD_FRAMES = 30


def babble(rng, frames):
    smooth = gaussian_filter1d(rng.normal(size=(frames, 64)), 2, axis=0)
    return smooth / smooth.std()


def said(word, rng, variation=0.6):
    """The word as it might be said again."""
    return word + variation * babble(rng, len(word))


def saying(word, rng, at=100, frames=250, variation=0.6):
    """A recording with the word at this frame."""
    recording = babble(rng, frames)
    recording[at : at + len(word)] = said(word, rng, variation)
    return recording


def copied(recording, rng):
    """As another codec might give it: a frame later, and a little off."""
    return np.r_[recording[:1], recording] + 0.05 * rng.normal(size=(len(recording) + 1, 64))


def archive_of(folder, recordings):
    path = write_stream(folder / "x/0.h5", recordings, RATE, storage="int8")
    return Archive.of_streams({"x": [path]})


def probe_of(frames, **fields):
    return Probe({"x": Frames.pack(frames, "int8")}, **fields)
