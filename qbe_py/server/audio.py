"""Routes for sound and its pictures. They give only the archive's recordings and the examples."""

import io
from functools import lru_cache
from typing import Annotated

import flask
import msgspec
import soundfile
from msgspec.structs import replace

from qbe_py.arrays import Floats
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import read
from qbe_py.errors import InputError
from qbe_py.pages import sound
from qbe_py.server.project import Channel, Seconds, fields, project

LONGEST = 150
"""Seconds in one request."""

routes = flask.Blueprint("audio", __name__)


class Stretch(msgspec.Struct, rename={"start": "from", "end": "to"}):
    start: Seconds
    end: Seconds
    recording: str = ""
    channel: Channel = None
    """By default, the one that was indexed."""
    example: int = 0
    """In place of a recording."""
    count: Annotated[int, msgspec.Meta(ge=1, le=20_000)] = 1000
    """Of a waveform's peaks."""


@routes.get("/sound")
def playable() -> flask.Response:
    return _lasting(sound.wav(*_samples(fields(Stretch))), "audio/wav")


@routes.get("/spectrogram")
def spectrogram() -> flask.Response:
    return _lasting(sound.jpeg(*_samples(fields(Stretch))), "image/jpeg")


@routes.get("/waveform")
def waveform() -> flask.Response:
    stretch = fields(Stretch)
    samples, _ = _samples(stretch)
    return _lasting(msgspec.json.encode(sound.peaks(samples, stretch.count)), "application/json")


def _samples(stretch: Stretch) -> tuple[Floats, int]:
    if stretch.example:
        flac = project().marks.terms.sound(stretch.example)
        return soundfile.read(io.BytesIO(flac), dtype="float32")
    if stretch.end - stretch.start > LONGEST:
        raise InputError(f"At most {LONGEST} seconds can be played at a time")
    edition = project().library.current()
    whole = edition.readable(stretch.recording)
    channel = stretch.channel or whole.channel
    clip = replace(whole, start=stretch.start, end=stretch.end, channel=channel)
    return _decoded(clip, edition.id)


@lru_cache(4)
def _decoded(clip: Clip, edition: str) -> tuple[Floats, int]:
    """The timeline asks for a stretch twice, for its waveform and its spectrogram."""
    return read(clip)


def _lasting(contents: bytes, kind: str) -> flask.Response:
    """A response that the browser may keep: its address changes with the index."""
    return flask.Response(
        contents, mimetype=kind, headers={"Cache-Control": "private, max-age=3600"}
    )
