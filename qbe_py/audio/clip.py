"""Names for stretches of audio: recordings, spoken examples and queries."""

import msgspec


class Clip(msgspec.Struct, frozen=True, omit_defaults=True):
    """An audio file or a span of one. Times everywhere are seconds from the start of the file."""

    name: str
    path: str
    start: float = 0.0
    end: float | None = None
    channel: int | None = None
    """Counted from 1. None mixes all channels."""
    speaker: str = ""


class Query(msgspec.Struct, frozen=True, omit_defaults=True):
    """What one ranked list answers: a term, given by spoken examples, a spelling or marks."""

    name: str
    examples: tuple[Clip, ...]
    spelling: str = ""
    """How the term is written, if it is to be searched for by its spelling too."""
    right: tuple[Clip, ...] = ()
    """Hits that the user has confirmed."""
    wrong: tuple[Clip, ...] = ()
    """Hits that the user has rejected."""
