"""The rows of a marks file."""

from typing import NamedTuple

from qbe_py.corpora.examples import Mark


class Recording(NamedTuple):
    """A recording's contents, and the file in which they were last seen."""

    digest: str
    """SHA-256 of the file."""
    name: str
    path: str
    size: int
    modified_ns: int


class Place(NamedTuple):
    """A stretch of a recording, whatever its file is called."""

    digest: str
    start: float
    end: float
    channel: int | None = None
    """Counted from 1. None mixes all channels."""

    def overlap(self, other: "Place") -> float:
        """The share of the shorter of two stretches of one recording that the other covers."""
        shared = min(self.end, other.end) - max(self.start, other.start)
        return shared / max(1e-3, min(self.end - self.start, other.end - other.start))


class Term(NamedTuple):
    id: int
    name: str
    spelling: str
    searched: bool
    changes: int
    """Marks, examples and settings that its last search did not have."""
    examples: int
    right: int
    wrong: int
    unmarked: int


class NewExample(NamedTuple):
    name: str
    place: Place
    flac: bytes | None = None
    """Its sound, unless it is a stretch of a recording."""


class Example(NamedTuple):
    id: int
    name: str
    place: Place
    stored: bool
    """Whether its sound is in the marks file. If not, it is a stretch of a recording."""


class Hit(NamedTuple):
    term: int
    place: Place
    mark: Mark = ""
    score: float | None = None
    """As the search gave it, before any mark. None for a mark that was made elsewhere."""
    probability: float | None = None
    log_odds: float | None = None
    """What the probability was made from, by which marks can correct later ones."""
    copies: str | None = None
    """The other spans that hold the same audio, as the search named them."""
