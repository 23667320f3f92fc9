"""A short cut, by libsndfile, for plain WAV, AIFF, SPHERE, FLAC and Opus files.

Through FFmpeg an hour of short files takes 2 to 3 s more, a seventh of the time in which `light`
indexes it. The short cut refuses nothing, and leaves every doubt to FFmpeg.
"""

import math
import mmap
import os
import struct
from collections.abc import Iterator
from contextlib import suppress

import soundfile

from qbe_py.arrays import Floats
from qbe_py.audio import framing
from qbe_py.audio.framing import AudioInfo, File

_SIGNATURES = (b"RIFF", b"FORM", b"NIST", b"fLaC")
_OGG_PAGE = struct.Struct("<4sxBq12xB")
"""Signature, flags, position in samples, and the number of segments."""
_LAST_PAGE = 4
_OPUS_UNIT = 120
"""Samples. The length of every Opus packet is a multiple of this."""


def measure(file: File) -> AudioInfo | None:
    """What the file holds, or None if it is not plain."""
    with file.mapped() as data, file.path.open("rb", buffering=0) as raw:
        if not (_is_regular_opus(data) or (data[:4] in _SIGNATURES and framing.joins(data) == [0])):
            return None
        # libsndfile closes its descriptor. A copy shares its place in the file.
        with (
            suppress(soundfile.LibsndfileError),
            soundfile.SoundFile(os.dup(raw.fileno())) as sound,
        ):
            if not sound.frames or not sound.seekable() or "MPEG" in sound.subtype:
                return None
            if sound.format != "OGG":
                # Headers give these lengths: see that both ends are there, and that none follows.
                sound.seek(min(1, sound.frames - 1))
                sound.seek(sound.frames - 1)
                if not len(sound.read(1)) or framing.samples_follow(data, raw.tell(), file.size):
                    return None
            seconds = sound.frames / sound.samplerate
            warning = framing.truncation(seconds, seconds / framing.share_held(data, 0))
            return AudioInfo(seconds, sound.samplerate, sound.channels, warning)
    return None


def blocks(file: File, starts: range) -> Iterator[Floats]:
    """(frames, channels) blocks from each start to the next. They stop short at any damage."""
    with suppress(soundfile.LibsndfileError), soundfile.SoundFile(os.fsencode(file.path)) as sound:
        if starts.start:
            sound.seek(starts.start)
        for first in starts:
            wanted = min(starts.step, starts.stop - first)
            block = sound.read(wanted, "float32", always_2d=True)
            if len(block) < wanted:
                return
            yield block


def _is_regular_opus(data: mmap.mmap) -> bool:
    """Whether the pages are of one whole stream, whose clock counts packets of one length from 0.

    It does not in a file that was split, joined, or converted from one with rough timestamps.
    """
    if data[28:36] != b"OpusHead":
        return False
    at = packets = length = 0
    while at + _OGG_PAGE.size <= len(data):
        signature, flags, position, segments = _OGG_PAGE.unpack_from(data, at)
        sizes = data[at + _OGG_PAGE.size : at + _OGG_PAGE.size + segments]
        at += _OGG_PAGE.size + segments + sum(sizes)
        last = at == len(data)
        if signature != b"OggS" or (flags & _LAST_PAGE and not last) or (packets and not position):
            return False
        if position > 0:
            packets += segments - sizes.count(255)
            length = length or math.ceil(position / max(packets, 1) / _OPUS_UNIT) * _OPUS_UNIT
            # The last page may leave out the padding of its last packets.
            if not 0 <= packets * length - position <= (2 * length if last else 0):
                return False
    return at == len(data)
