"""What Praat's and ELAN's files have in common: named tiers of labelled intervals."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import msgspec

from qbe_py.errors import InputError

WORD_TIERS = ("words", "word")
_CONDITION = re.compile(r"(?i)(?:^|,)\s*(name|type|participant)\s*=")


class Interval(NamedTuple):
    start: float
    end: float
    label: str


class Tier(msgspec.Struct, frozen=True):
    name: str
    intervals: Sequence[Interval]
    """As the file has them, with the blank ones."""
    type: str = ""
    """ELAN's linguistic type."""
    participant: str = ""
    points: bool = False
    """Whether it is one of Praat's point tiers, whose intervals end where they start."""
    domain: tuple[float, float] | None = None
    """The start and end that Praat gives the tier. None means those of its grid."""
    faults: Sequence[str] = ()
    """Messages about annotations that are left out, for whoever reads this tier."""
    estimated: int = 0
    """How many annotations have no times of their own, and share out their parent's."""

    @property
    def speaker(self) -> str:
        """The participant, or else the `A` of a name such as `words@A` or `A - words`."""
        named = re.fullmatch(r".*@(.+)|(.+) - .*", self.name)
        return self.participant or (named[1] or named[2] if named else "")

    def labelled(self) -> list[Interval]:
        """The intervals that are not blank, in order of time, with tidy labels."""
        return sorted(
            Interval(start, end, normalize("NFC", " ".join(label.split())))
            for start, end, label in self.intervals
            if label.strip()
        )


class Link(NamedTuple):
    """A media file that is annotated."""

    paths: Sequence[Path]
    """Where it is said to be, the likeliest place first."""
    offset: float = 0.0
    """The second of the media at which the annotations' time is 0."""
    sound: bool = True
    """False for a video."""


class Annotations(NamedTuple):
    """The tiers of one session, in their own time, and what ties that time to recordings."""

    path: Path
    tiers: Sequence[Tier]
    links: Sequence[Link] = ()
    domain: tuple[float, float] | None = None
    """A TextGrid's start and end."""


def choose(
    path: Path, tiers: Sequence[Tier], wanted: str | None, usual: Sequence[str] = WORD_TIERS
) -> list[Tier]:
    """The interval tiers that `wanted` names, or else a `usual` name, or the only labelled tier.

    `wanted` is a name or a pattern such as `words*`, and takes in each speaker's tier of that name
    (`words@A` in ELAN, `A - words` from aligners). Conditions may follow it or stand alone:
    `words,participant=Anna`, `type=utterance`.
    """
    tiers = [tier for tier in tiers if not tier.points]
    conditions = _conditions(tiers, wanted or "")
    chosen = tiers
    if kind := conditions.get("type"):
        chosen = [tier for tier in chosen if _fits(tier.type, kind)]
    if speaker := conditions.get("participant"):
        chosen = [t for t in chosen if _fits(t.speaker or t.name, speaker)]
    if name := conditions.get("name"):
        chosen = [tier for tier in chosen if tier.name == name] or _named(chosen, name)
    if wanted and not chosen:
        raise InputError(f"{path}: no interval tier '{wanted}' among {_listed(tiers)}")
    return chosen if name or kind else _default(path, chosen, usual)


def _conditions(tiers: Sequence[Tier], wanted: str) -> dict[str, str]:
    if any(tier.name == wanted for tier in tiers):
        return {"name": wanted}
    name, *parts = (part.strip() for part in _CONDITION.split(wanted))
    return {"name": name} | dict(zip(map(str.lower, parts[::2]), parts[1::2], strict=True))


def _default(path: Path, tiers: Sequence[Tier], usual: Sequence[str]) -> list[Tier]:
    for name in usual:
        if named := _named(tiers, name):
            return named
    used = [t for t in tiers if t.faults or any(i.label.strip() for i in t.intervals)]
    if len({tier.name for tier in used}) > 1:
        raise InputError(f"{path}: say which tier to read: {_listed(used)}")
    return used


def _named(tiers: Sequence[Tier], name: str) -> list[Tier]:
    patterns = name, f"{name}@*", f"* - {name}"
    return [tier for tier in tiers if any(_fits(tier.name, pattern) for pattern in patterns)]


def _fits(text: str, pattern: str) -> bool:
    text, pattern = (normalize("NFC", part).strip().casefold() for part in (text, pattern))
    return text == pattern or fnmatchcase(text, pattern)


def _listed(tiers: Sequence[Tier]) -> str:
    def described(tier: Tier) -> str:
        known = {"type": tier.type, "participant": tier.participant}
        details = ",".join(f"{key}={value}" for key, value in known.items() if value)
        return f"'{tier.name}' ({details})" if details else f"'{tier.name}'"

    return ", ".join(map(described, tiers)) or "none"
