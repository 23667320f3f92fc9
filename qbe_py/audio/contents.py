"""What a file really holds: its parts, their sound tracks, and how long each decodes for."""

import mmap
from collections import deque
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import av
from av.container import InputContainer

from qbe_py.audio import framing
from qbe_py.audio.ffmpeg import PRE_ROLL, Part, Track, frames, packets, seek
from qbe_py.audio.framing import File
from qbe_py.errors import InputError

_HEADERLESS = ("mpegts", "mpeg", "aac")
"""Formats in which nothing but the clock shows where two files were joined."""
_CLOCK_JUMP = 10.0
"""Seconds. As in FFmpeg's own program, a longer gap in a camcorder's stream starts a new clip."""
_PADDING = 0.25
"""Seconds by which stated and decoded lengths differ through an encoder's padding."""
_LAST_PACKETS = 3
_OPUS_RATES = (8_000, 12_000, 16_000, 24_000, 48_000)


class Sound(NamedTuple):
    """A track, measured."""

    track: Track
    rate: int
    channels: int
    seconds: float
    stated: float
    """The seconds that the file says it has, or 0."""
    ragged: bool
    """Whether its last packet is not whole."""


class Contents(NamedTuple):
    parts: list[list[Sound]]
    """The parts play one after another, and the sounds of a part at once."""
    warnings: list[str]

    @property
    def rate(self) -> int:
        return max(sound.rate for part in self.parts for sound in part)

    @property
    def lengths(self) -> list[int]:
        """The frames of each part."""
        rate = self.rate
        return [round(max(sound.seconds for sound in part) * rate) for part in self.parts]

    @property
    def seconds(self) -> float:
        return sum(self.lengths) / self.rate

    @property
    def channels(self) -> int:
        """The channels of the first track come first, then those of the second."""
        return max(sum(sound.channels for sound in part) for part in self.parts)


@lru_cache(1 << 14)
def contents_of(file: File) -> Contents:
    """Measure a file. Only the last packets of each track are decoded."""
    parts, warnings = [], list[str]()
    with file.mapped() as data:
        extents = file.split(framing.joins(data))
        for extent in extents:
            try:
                parts += _clips(Part(file, extent, framing.is_wav(data)), data, warnings)
            except av.FFmpegError:
                warnings.append(f"the part from byte {extent.start:,} on cannot be read")
        if not any(parts):
            raise InputError(f"{file.path}: {framing.why_unreadable(data)}")
        share = framing.share_held(data, extents[-1].start)
        ragged = framing.ends_within_ogg_page(data)
    contents = Contents([part for part in parts if part], warnings)
    last = contents.parts[-1][0]
    lost = last.stated - last.seconds
    promised = contents.seconds + lost if lost > _PADDING else contents.seconds / share
    warnings.append(framing.truncation(contents.seconds, promised, ragged or last.ragged))
    if (tracks := max(map(len, parts))) > 1:
        warnings.append(
            f"its {tracks} sound tracks count as channels 1 to {contents.channels}, which are "
            "mixed unless one is chosen"
        )
    return contents._replace(warnings=[warning for warning in dict.fromkeys(warnings) if warning])


def _clips(part: Part, data: mmap.mmap, warnings: list[str]) -> list[list[Sound]]:
    """The sounds of a part, or of each clip in it."""
    with part.open() as container:
        if container.format.name not in _HEADERLESS:
            return [_sounds(part, container, data, warnings)]
        extents = part.file.split([0, *_clock_jumps(container)])
    clips = []
    for clip in (Part(part.file, extent) for extent in extents):
        with clip.open() as container:
            clips.append(_sounds(clip, container, data, warnings))
    return clips


def _clock_jumps(container: InputContainer) -> Iterator[int]:
    """The bytes at which a stream's clock jumps, or begins to run at another rate."""
    if not container.streams.audio:
        return
    unit, bare_aac = float(container.streams.audio[0].time_base), container.format.name == "aac"
    last_time, last_rate = None, None
    for packet in packets(container, 0):
        if packet.pts is not None and packet.pos is not None:
            # FFmpeg times bare AAC by its first sample rate, which is in this byte of ADTS.
            time, rate = packet.pts * unit, bytes(packet)[2:3] if bare_aac else None
            if last_time is not None and not (
                rate == last_rate and -0.5 < time - last_time < _CLOCK_JUMP
            ):
                yield packet.pos
            last_time, last_rate = time, rate


def _sounds(
    part: Part, container: InputContainer, data: mmap.mmap, warnings: list[str]
) -> list[Sound]:
    """The tracks of a newly opened part that can be decoded."""
    streams, whole = container.streams.audio, len(part.extent) == part.file.size
    if whole and not streams and container.streams.video:
        raise InputError(f"{part.file.path}: not audio: it has no sound track")
    known = [n for n, stream in enumerate(streams) if stream.cctx and stream.cctx.rate]
    sounds = [_measured(part, container, number, data) for number in known[:1]]
    for number in known[1:]:
        with part.open() as again:
            sounds.append(_measured(part, again, number, data))
    if whole and len(sounds) == 1 and sounds[0].seconds <= 0 and part.file.size <= 4096:
        raise InputError(f"{part.file.path}: empty: it has a header but no samples")
    sounds = [sound for sound in sounds if sound.seconds > 0]
    if len(sounds) < len(streams):
        lost = len(streams) - len(sounds)
        warnings.append(f"{lost} of its {len(streams)} sound tracks cannot be decoded")
    return sounds


def _measured(part: Part, container: InputContainer, number: int, data: mmap.mmap) -> Sound:
    """Find where the last frame ends. Headers estimate the length, or outlive a cut."""
    stream = container.streams.audio[number]
    track = _track(part, container, number)
    rate, channels = stream.cctx.rate, stream.cctx.channels
    near_end = (container.duration or 0) / av.time_base - PRE_ROLL
    if near_end > 0:
        seek(container, track, near_end)
    last = deque(packets(container, number), _LAST_PACKETS + 1)
    if part.wav and not part.endless and len(last) > 1 and last[-2].pos is not None:
        end = part.extent.start + last[-2].pos + last[-2].size
        if framing.samples_follow(data, end, part.extent.stop):
            with (endless := part._replace(endless=True)).open() as again:
                return _measured(endless, again, number, data)
    ending = deque(frames(container, track, last, settled=float("inf")), 1)
    if not ending:
        with part.open() as again:
            ending = deque(frames(again, track, packets(again, number)), 1)
    seconds = 0.0
    for time, frame, _ in ending:
        seconds, rate = time + frame.samples / frame.rate, max(rate, frame.rate)
    stated = _stated_seconds(container, stream, track)
    if stated and stated < seconds < stated + _PADDING:
        seconds = stated
    ragged = not part.wav and any(packet.is_corrupt for packet in last)
    return Sound(track, _recorded_rate(stream) or rate, channels, seconds, stated, ragged)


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
