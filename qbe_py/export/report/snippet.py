"""A stretch of speech, with its context, as a sound and a picture small enough to embed."""

import base64
from typing import Any

from msgspec.structs import replace

from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import read
from qbe_py.errors import InputError
from qbe_py.pages import sound

_JPEG_QUALITY = 45


def snippet(clip: Clip, context: float = sound.CONTEXT) -> dict[str, Any]:
    """The fields that the page plays and draws a clip from, or `fault` if its audio is gone.

    `from` and `to` are the times of the snippet, which stops at the ends of the file.
    """
    if not clip.path:
        return {"fault": f"{clip.name}: given as samples, not as a file"}
    first = max(0.0, clip.start - context)
    last = None if clip.end is None else clip.end + context
    try:
        samples, rate = read(replace(clip, start=first, end=last))
    except InputError as error:
        return {"fault": str(error)}
    return {
        "from": first,
        "to": first + len(samples) / rate,
        "mp3": base64.b64encode(sound.mp3(samples, rate)).decode(),
        "jpeg": base64.b64encode(sound.jpeg(samples, rate, _JPEG_QUALITY)).decode(),
    }
