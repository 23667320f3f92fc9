"""Decoding a sound track with FFmpeg, from any time on.

Samples are placed by their timestamps, so a span lies where it does in the whole file, and a
damaged or dropped packet leaves a gap instead of moving all that follows.
"""

import logging
import os
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import chain
from typing import NamedTuple, TypeAlias

import av
import numpy as np
from av.container import InputContainer

from qbe_py.arrays import Floats
from qbe_py.audio.framing import File

log = logging.getLogger(__name__)

Packet: TypeAlias = "av.Packet[av.AudioStream]"

PRE_ROLL = 1.0
"""Seconds decoded before a span. MP3 frames borrow bits from those before, and AAC's overlap."""
_FORMATS = (
    "aac,ac3,act,aea,aiff,amr,amrnb,amrwb,amv,ape,asf,au,avi,caf,dsf,dss,dts,dv,eac3,flac,flv,"
    "g722,g723_1,g729,gsm,ilbc,ircam,loas,matroska,mov,mp3,mpc,mpc8,mpeg,mpegts,mxf,"
    "nistsphere,nsp,nut,ogg,oma,qcp,rm,shn,sox,tak,truehd,tta,voc,w64,wav,wtv,wv,xwma"
)
"""Every container of sound, and no playlists, which have FFmpeg open other files and addresses."""
_ROUNDING = 0.002
"""Seconds. Matroska rounds timestamps to milliseconds."""
_JITTER = 0.05
"""Seconds by which a timestamp may be off. Those of Vorbis and Windows Media are rough."""
_LEAST_DAMAGE = 0.1
"""Seconds. A shorter gap is left by the tags between two MP3s that were joined."""
_BATCH = 1 << 14
"""Frames that are converted to an array at a time."""
_RETRIES = 100
_KEPT_OPEN = 8


class Part(NamedTuple):
    """A file, or one of several that were joined to make it."""

    file: File
    extent: range
    """Bytes."""
    wav: bool = False
    endless: bool = False
    """Whether a WAV's samples go on past the end that its header states."""

    @property
    def whole(self) -> bool:
        return len(self.extent) == self.file.size

    def open(self) -> InputContainer:
        url = f"file:{self.file.path}"
        if not self.whole:
            url = f"subfile,,start,{self.extent.start},end,{self.extent.stop},,:{url}"
        options = {"format_whitelist": _FORMATS}
        if self.wav:
            # Looking through 32 packets for a disguised codec takes longer than reading a word.
            options |= {"max_probe_packets": "1", "probesize": "2048"}
            options["ignore_length"] = str(int(self.endless))
        return av.open(url, container_options=options)


class Track(NamedTuple):
    part: Part
    number: int
    """Among the part's sound tracks, from 0."""
    origin: float
    """The timestamp, in seconds, from which the track's times count."""
    unstamped: int = -1
    """The byte of a page whose timestamps are not to be believed."""


class Timed(NamedTuple):
    time: float
    frame: av.AudioFrame
    after_damage: bool


class Piece(NamedTuple):
    first: int
    samples: Floats
    """(frames, channels)."""


class _Idle(NamedTuple):
    track: Track
    process: int
    """A forked process must not share its parent's place in the file."""
    container: InputContainer


# The first seek in an MP3 scans its packets, and opening an M4A loads a table of them. Files in
# which a seek was made stay open, so that reading hundreds of spans pays for that once.
_idle: list[_Idle] = []
_lock = threading.RLock()
"""The collector may end an abandoned read, which returns its file, while this is held."""


def pieces(track: Track, start: float, rate: int) -> Generator[Piece, None, None]:
    """The samples from `start` seconds or before, as float32 at one rate. Damage is logged."""
    converter: av.AudioResampler | None = None
    at = 0

    def converted(frame: av.AudioFrame | None) -> Iterator[Piece]:
        nonlocal at
        for out in converter.resample(frame) if converter else ():
            samples = np.asarray(out.to_ndarray(), np.float32)
            yield Piece(at, samples.reshape(out.samples, -1))
            at += out.samples

    for time, frame in _batches(track, start):
        if time is not None:
            yield from converted(None)
            converter, at = av.AudioResampler("flt", None, rate), round(time * rate)
        yield from converted(frame)
    yield from converted(None)


def packets(container: InputContainer, number: int) -> Iterator[Packet]:
    """The packets of a sound track from here on, past any that cannot be read."""
    stream = container.streams.audio[number]
    for other in container.streams:
        other.discard = av.stream.Discard.default if other is stream else av.stream.Discard.all
    for _ in range(_RETRIES):
        with suppress(av.FFmpegError):
            yield from container.demux(stream)
            return


def seek(container: InputContainer, track: Track, time: float) -> bool:
    """Go to about that time. False if the format does not allow it."""
    stream = container.streams.audio[track.number]
    try:
        container.seek(int((track.origin + time) / float(stream.time_base)), stream=stream)
    except av.FFmpegError:
        return False
    return True


def frames(
    container: InputContainer, track: Track, coded: Iterable[Packet], settled: float | None = None
) -> Iterator[Timed]:
    """Decode packets. Each frame follows the last, unless its timestamp is far off.

    `settled` is for packets that follow a seek: the first timestamps in an MPEG stream are then
    guesses, so each is taken anew until that time.
    """
    stream = container.streams.audio[track.number]
    decode, unit = stream.codec_context.decode, float(stream.time_base)
    time, first, lost = 0.0, True, False
    for packet in coded:
        try:
            decoded = decode(packet)
        except av.FFmpegError:
            lost = True
            continue
        for frame in decoded:
            if frame.pts is not None and packet.pos != track.unstamped:
                stamped = frame.pts * unit - track.origin
                unsure = first or lost or (settled is not None and stamped < settled)
                if abs(stamped - time) > (_ROUNDING if unsure else _JITTER):
                    time = stamped
            elif first and settled is not None:
                return
            yield Timed(time, frame, lost)
            time += frame.samples / frame.rate
            first = lost = False


def _batches(track: Track, start: float) -> Iterator[tuple[float | None, av.AudioFrame]]:
    """Long frames made of short ones. Each has a time if it does not continue the last."""
    queue, time, reached = av.AudioFifo(), None, None
    for at, frame, after_damage in _frames_from(track, start):
        frame.pts = None
        if not (at == reached and _queued(queue, frame)):
            if after_damage and reached and start < reached < at - _LEAST_DAMAGE:
                _tell_once(f"{track.part.file.path}: damaged from {reached:.2f} to {at:.2f} s")
            if batch := queue.read():
                yield time, batch
            queue, time = av.AudioFifo(), at
            queue.write(frame)
        reached = at + frame.samples / frame.rate
        if queue.samples >= _BATCH and (batch := queue.read()):
            yield time, batch
            time = None
    if batch := queue.read():
        yield time, batch


@lru_cache(256)
def _tell_once(damage: str) -> None:
    log.warning(f"{damage}: read as silence")


def _queued(queue: av.AudioFifo, frame: av.AudioFrame) -> bool:
    """Add a frame, unless its rate, channels or format differ from those before."""
    try:
        queue.write(frame)
    except ValueError:
        return False
    return True


def _frames_from(track: Track, start: float) -> Iterator[Timed]:
    """The frames from before `start`. A seek that lands too late is tried earlier."""
    lead, settled = PRE_ROLL, start - PRE_ROLL / 2
    while lead < start:
        with _kept_open(track) as container:
            if not seek(container, track, start - lead):
                break
            timed = frames(container, track, packets(container, track.number), settled)
            if (first := next(timed, None)) and first.time <= settled:
                yield from chain([first], timed)
                return
        lead *= 4
    # Only a fresh start is sure to skip the encoder's delay.
    with track.part.open() as container:
        yield from frames(container, track, packets(container, track.number))


@contextmanager
def _kept_open(track: Track) -> Iterator[InputContainer]:
    with _lock:
        idle = next((i for i in _idle if (i.track, i.process) == (track, os.getpid())), None)
        if idle:
            _idle.remove(idle)
    idle = idle or _Idle(track, os.getpid(), track.part.open())
    try:
        yield idle.container
    finally:
        with _lock:
            _idle.append(idle)
            if len(_idle) > _KEPT_OPEN:
                _idle.pop(0).container.close()
