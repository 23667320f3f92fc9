"""MP3, M4A, video and whatever libsndfile declines, by FFmpeg.

Samples are placed by their timestamps, so a span lies where it does in the whole file, and a
damaged or dropped packet leaves silence instead of moving all that follows.
"""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
import numpy as np

from qbe_py.arrays import Floats
from qbe_py.errors import InputError

_OPTIONS = {
    # No playlists, which would have FFmpeg open other files and addresses.
    "format_whitelist": "mp3,mov,aac,matroska,asf,amr,ogg,flac,wav,w64,aiff,caf,au",
    "ignore_length": "1",
}
_PRE_ROLL = 1.0
"""Seconds decoded before a span. MP3 frames borrow bits from those before, and AAC's overlap."""
_JITTER = 0.005
"""Seconds by which a timestamp may be off. Matroska rounds them to milliseconds."""
_SLACK = 0.25
"""Seconds by which stated and decoded lengths differ through an encoder's padding."""
_LONG = 120
_KEPT = 8

# The first seek in an MP3 scans its packets, and opening an M4A loads a table of them. Long files
# stay open, so that reading hundreds of spans pays for that once.
_idle: list["Ffmpeg"] = []
_lock = threading.Lock()


class Ffmpeg:
    warning = ""

    def __init__(self, path: Path) -> None:
        self.identity = _identity(path)
        self._path = path
        self._open()
        self.rate: int = self._stream.rate
        self.channels: int = self._stream.channels
        self._origin = self._stream.start_time or 0
        if self._container.streams.video:
            # A film's sound may start after its picture, and players count from the earlier.
            start = (self._container.start_time or 0) / av.time_base
            self._origin = round(start / (self._stream.time_base or 1))
        self.frames = self._measure()
        self._at = 0
        self._pieces: Iterator[tuple[int, Floats]] = iter(())
        self._held: tuple[int, Floats] | None = None

    def seek(self, frame: int) -> None:
        time = frame / self.rate - _PRE_ROLL
        if time > 0:
            self._seek_time(time)
        else:
            # Only a fresh start is sure to skip the encoder's delay.
            self._container.close()
            self._open()
        self._at, self._pieces, self._held = frame, self._decode(), None

    def read(self, frames: int) -> Floats:
        block = np.zeros((frames, self.channels), np.float32)
        begin, self._at = self._at, self._at + frames
        reached = begin
        while piece := self._held or next(self._pieces, None):
            at, samples = piece
            reached = at + len(samples)
            low, high = max(at, begin), min(reached, self._at)
            if low < high:
                block[low - begin : high - begin] = samples[low - at : high - at]
            self._held = piece if reached > self._at else None
            if reached >= self._at:
                return block
        return block if reached >= self._at - _SLACK * self.rate else block[: reached - begin]

    def close(self) -> None:
        self._pieces = iter(())
        if self.frames < _LONG * self.rate:
            self._container.close()
            return
        with _lock:
            _idle.append(self)
            if len(_idle) > _KEPT:
                _idle.pop(0)._container.close()

    def _open(self) -> None:
        try:
            self._container = av.open(f"file:{self._path}", options=_OPTIONS)
        except av.FFmpegError as error:
            raise InputError(f"{self._path}: {_why_unreadable(self._path)}") from error
        streams = self._container.streams.audio
        if not streams or not streams[0].codec_context or not streams[0].rate:
            video = bool(self._container.streams.video)
            self._container.close()
            cause = "not audio: it has no sound track" if video else _why_unreadable(self._path)
            raise InputError(f"{self._path}: {cause}")
        self._stream = streams[0]

    def _frame(self, timestamp: int) -> int:
        unit = self._stream.time_base or 1
        return round((timestamp - self._origin) * self.rate * unit.numerator / unit.denominator)

    def _seek_time(self, time: float) -> None:
        timestamp = self._origin + int(time / (self._stream.time_base or 1))
        try:
            self._container.seek(timestamp, stream=self._stream)
        except av.FFmpegError:
            self._container.close()
            self._open()

    def _packets(self) -> Iterator["av.Packet[av.AudioStream]"]:
        # Callers see that the audio stops early, and say where.
        with suppress(av.FFmpegError):
            yield from self._container.demux(self._stream)

    def _decode(self) -> Iterator[tuple[int, Floats]]:
        """Each piece's first frame, and its (frames, channels) samples."""
        at = None
        converter, kind = None, None
        for packet in self._packets():
            try:
                frames = packet.decode()
            except av.FFmpegError:
                continue
            for frame in frames:
                stamped = (at or 0) if frame.pts is None else self._frame(frame.pts)
                if at is None or abs(stamped - at) > _JITTER * self.rate:
                    at = stamped
                if frame.rate != self.rate:
                    raise InputError(
                        f"{self._path}: its sample rate changes at {at / self.rate:.2f} s. "
                        "Convert it to WAV or FLAC"
                    )
                if converter is None or kind != (frame.format.name, frame.layout.name):
                    kind = (frame.format.name, frame.layout.name)
                    converter = av.AudioResampler("flt", self._stream.layout)
                for converted in converter.resample(frame):
                    samples = np.asarray(converted.to_ndarray(), np.float32)
                    yield at, samples.reshape(-1, self.channels)
                    at += converted.samples

    def _measure(self) -> int:
        """Frames up to the end of the last packet. Headers estimate, or outlive a cut."""
        stated = self._stated_frames()
        self._seek_time((self._container.duration or 0) / av.time_base - _PRE_ROLL)
        end = self._last_frame()
        if end is None:
            self._container.close()
            self._open()
            end = self._last_frame() or 0
        if stated is None or end > stated + _SLACK * self.rate:
            return end
        if end < stated - _SLACK * self.rate:
            self._container.close()
            raise InputError(
                f"{self._path}: truncated: it holds {end / self.rate:.2f} s "
                f"of {stated / self.rate:.2f} s"
            )
        return min(end, stated)

    def _last_frame(self) -> int | None:
        ends = (p.pts + (p.duration or 0) for p in self._packets() if p.pts is not None)
        end = max(ends, default=None)
        return None if end is None else self._frame(end)

    def _stated_frames(self) -> int | None:
        """The length that the file itself gives, as opposed to FFmpeg's guess from a bit rate."""
        container, duration = self._container, self._stream.duration
        name = container.format.name.partition(",")[0]
        if name == "matroska" and len(container.streams) == 1 and container.duration:
            return container.duration * self.rate // av.time_base
        if duration and (name in ("mov", "flac") or (name == "mp3" and self._has_length_tag())):
            return self._frame((self._stream.start_time or 0) + duration)
        return None

    def _has_length_tag(self) -> bool:
        """Whether a Xing frame, which counts an MP3's frames, comes before the first packet."""
        first = next((packet.pos for packet in self._packets()), None) or 0
        with self._path.open("rb") as file:
            before = file.read(first - file.seek(max(0, first - 2048)))
        return re.search(rb"(Xing|Info)\0\0\0|VBRI", before) is not None


def open_ffmpeg(path: Path) -> Ffmpeg:
    identity = _identity(path)
    with _lock:
        for source in _idle:
            if source.identity == identity:
                _idle.remove(source)
                return source
    return Ffmpeg(path)


def _identity(path: Path) -> tuple[object, ...]:
    status = path.stat()
    # A forked process must not share its parent's place in the file.
    return path, status.st_ino, status.st_size, status.st_ctime_ns, os.getpid()


def _why_unreadable(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(64)
    if head.startswith(b"version https://git-lfs"):
        return "not audio but a Git LFS pointer. Run `git lfs pull`"
    if re.match(rb"RIFF|RF64|FORM|NIST|fLaC|OggS|ID3|....ftyp", head, re.DOTALL):
        return "truncated or damaged: it begins as an audio file but cannot be opened"
    return "not audio, or in a format that cannot be read"
