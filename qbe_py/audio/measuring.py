"""Measuring a sound track by decoding its end. Headers estimate the length, or outlive a cut."""

import math
from collections import deque
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import av
from av.container import InputContainer

from qbe_py.audio.ffmpeg import PRE_ROLL, Packet, Part, Track, frames, packets, seek
from qbe_py.audio.framing import samples_follow

_PADDING = 0.25
"""Seconds by which stated and decoded lengths differ through an encoder's padding."""
_LAST_PACKETS = 4
_OPUS_RATES = (8_000, 12_000, 16_000, 24_000, 48_000)


class Sound(NamedTuple):
    """A track, measured."""

    track: Track
    rate: int
    channels: int
    seconds: float
    missing: float
    """The seconds by which it falls short of the length that the file states."""
    ragged: bool
    """Whether its last packet is not whole."""


def measure(part: Part, container: InputContainer, number: int) -> Sound:
    """A track of a part, which is open as `container`. One that cannot be decoded lasts 0 s."""
    stream, track = container.streams.audio[number], _track(part, container, number)
    rate, channels = stream.cctx.rate, stream.cctx.channels
    if (near_end := (container.duration or 0) / av.time_base - PRE_ROLL) > 0:
        seek(container, track, near_end)
    last_packets = deque(packets(container, number), _LAST_PACKETS)
    if part.wav and not part.endless and _runs_on(part, last_packets):
        with (endless := part._replace(endless=True)).open() as again:
            return measure(endless, again, number)
    last_frame = deque(frames(container, track, last_packets, settled=math.inf), 1)
    if not last_frame:
        # The end is damaged, or the format has no timestamps.
        with part.open() as again:
            last_frame = deque(frames(again, track, packets(again, number)), 1)
    seconds = 0.0
    for time, frame, _ in last_frame:
        seconds, rate = time + frame.samples / frame.rate, max(rate, frame.rate)
    stated = _stated_seconds(container, stream, track)
    if 0 < stated < seconds < stated + _PADDING:
        seconds = stated
    missing = stated - seconds if stated > seconds + _PADDING else 0.0
    ragged = not part.wav and any(packet.is_corrupt for packet in last_packets)
    return Sound(track, _recorded_rate(stream) or rate, channels, seconds, missing, ragged)


def _runs_on(wav: Part, last_packets: Sequence[Packet]) -> bool:
    """Whether samples follow the last packet of a WAV."""
    ends = [packet.pos + packet.size for packet in last_packets if packet.pos is not None]
    with wav.file.mapped() as data:
        return bool(ends) and samples_follow(data, wav.extent.start + max(ends), wav.extent.stop)


def _track(part: Part, container: InputContainer, number: int) -> Track:
    """The track, with the time from which players count."""
    stream = container.streams.audio[number]
    if container.streams.video or len(container.streams.audio) > 1:
        # A film's sound may start after its picture.
        return Track(part, number, (container.start_time or 0) / av.time_base)
    unit = float(stream.time_base)
    if (container.format.name, stream.cctx.name) == ("ogg", "vorbis"):
        # FFmpeg stamps the first page from 0, even in a piece that was split from a longer file.
        with part.open() as again:
            for last, packet in pairwise(packets(again, number)):
                if last.pos != packet.pos and last.pts is not None and packet.pts is not None:
                    jump = packet.pts - last.pts - (last.duration or 0)
                    return Track(part, number, jump * unit, last.pos or 0)
    return Track(part, number, (stream.start_time or 0) * unit)


def _stated_seconds(container: InputContainer, stream: av.AudioStream, track: Track) -> float:
    """The length that the file gives the track, or 0 if that is a guess or may be the film's."""
    own = container.format.name not in ("avi", "asf", "ogg")
    if not (stream.duration and own and container.duration_estimation_method == "stream"):
        return 0.0
    return ((stream.start_time or 0) + stream.duration) * float(stream.time_base) - track.origin


def _recorded_rate(stream: av.AudioStream) -> int | None:
    """The least rate that holds all of an Opus track, which FFmpeg always decodes at 48 kHz."""
    head = stream.cctx.extradata or b""
    if not head.startswith(b"OpusHead"):
        return None
    recorded = int.from_bytes(head[12:16], "little")
    return next((rate for rate in _OPUS_RATES if 0 < recorded <= rate), None)
