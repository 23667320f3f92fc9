"""What a file holds: the parts that were joined to make it, and the sound tracks of each."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import av
from av.container import InputContainer

from qbe_py.audio import framing
from qbe_py.audio.ffmpeg import Part, packets
from qbe_py.audio.framing import File
from qbe_py.audio.measuring import Sound, measure
from qbe_py.errors import InputError

_HEADERLESS = ("mpegts", "mpeg", "aac")
"""Formats in which nothing but the clock shows where two files were joined."""
_CLOCK_JUMP = 10.0
"""Seconds. As in FFmpeg's own program, a longer gap in a camcorder's stream starts a new clip."""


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
    """Measure each track of each part. Raises if there is no sound at all."""
    with file.mapped() as data:
        extents = file.split(framing.joins(data))
        warnings: list[str] = []
        measured = [
            sounds
            for extent in extents
            for sounds in _measured(Part(file, extent, framing.is_wav(data)), warnings)
        ]
        if not any(measured):
            raise InputError(f"{file.path}: {framing.why_unreadable(data, opened=bool(measured))}")
        contents = Contents([sounds for sounds in measured if sounds], [])
        last, seconds = contents.parts[-1][0], contents.seconds
        share = framing.share_held(data, extents[-1].start)
        promised = seconds + last.missing if last.missing else seconds / share
        ragged = last.ragged or framing.ends_within_ogg_page(data)
    warnings.append(framing.truncation(seconds, promised, ragged))
    if (tracks := max(map(len, measured))) > 1:
        warnings.append(
            f"its {tracks} sound tracks count as channels 1 to {contents.channels}, which are "
            "mixed unless one is chosen"
        )
    return contents._replace(warnings=[warning for warning in dict.fromkeys(warnings) if warning])


def _measured(part: Part, warnings: list[str]) -> Iterator[list[Sound]]:
    """The sounds of a part, or of each clip in it. Adds to `warnings` for what is left out."""
    try:
        with part.open() as container:
            splits = part.whole and container.format.name in _HEADERLESS
            if splits and (jumps := list(_clock_jumps(container))):
                for extent in part.file.split([0, *jumps]):
                    yield from _measured(Part(part.file, extent), warnings)
            else:
                yield _sounds(part, container, warnings)
    except av.FFmpegError:
        warnings.append(f"bytes {part.extent.start:,} to {part.extent.stop:,} cannot be read")


def _clock_jumps(container: InputContainer) -> Iterator[int]:
    """The bytes at which a stream's clock jumps, or begins to run at another rate."""
    if not container.streams.audio:
        return
    unit, bare_aac = float(container.streams.audio[0].time_base), container.format.name == "aac"
    last_time, last_rate = None, None
    for packet in packets(container, 0):
        if packet.pts is not None and packet.pos:
            # FFmpeg times bare AAC by its first sample rate, which is in this byte of ADTS.
            time, rate = packet.pts * unit, bytes(packet)[2:3] if bare_aac else None
            if last_time is not None and not (
                rate == last_rate and -0.5 < time - last_time < _CLOCK_JUMP
            ):
                yield packet.pos
            last_time, last_rate = time, rate


def _sounds(part: Part, container: InputContainer, warnings: list[str]) -> list[Sound]:
    """The tracks that can be decoded."""
    streams = container.streams.audio
    if part.whole and not streams and container.streams.video:
        raise InputError(f"{part.file.path}: not audio: it has no sound track")
    known = [number for number, stream in enumerate(streams) if stream.cctx and stream.cctx.rate]
    sounds = [measure(part, container, number) for number in known[:1]]
    for number in known[1:]:
        with part.open() as again:
            sounds.append(measure(part, again, number))
    sounds = [sound for sound in sounds if sound.seconds > 0]
    if lost := len(streams) - len(sounds):
        warnings.append(f"{lost} of its {len(streams)} sound tracks cannot be decoded")
    return sounds
