"""What Praat's and ELAN's files have in common: named tiers of labelled intervals."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from qbe_py.errors import InputError


class Interval(NamedTuple):
    start: float
    end: float
    label: str


Tiers = dict[str, list[Interval]]


def choose(path: Path, tiers: Tiers, tier: str | None) -> list[Interval]:
    """The labelled intervals of `tier`, in order of time.

    `tier` is a name or a pattern such as `words*`, and takes in each speaker's tier of that name
    (`words@A` in ELAN, `A - words` from aligners). None means `words`, or the only labelled tier.
    """
    labelled = {name: [i for i in tiers[name] if i.label.strip()] for name in tiers}
    if tier is None:
        names = _matching(tiers, "words") or _matching(tiers, "word")
        if not names:
            names = [name for name in tiers if labelled[name]]
            if len(names) > 1:
                raise InputError(f"{path}: say which tier to read: {', '.join(map(repr, names))}")
    else:
        names = [tier] if tier in tiers else _matching(tiers, tier)
        if not names:
            raise InputError(f"{path}: no interval tier '{tier}' among {list(tiers)}")
    return sorted(
        Interval(start, end, normalize("NFC", " ".join(label.split())))
        for name in names
        for start, end, label in labelled[name]
    )


def _matching(tiers: Tiers, tier: str) -> list[str]:
    wanted = normalize("NFC", tier).casefold()
    return [
        name
        for name in tiers
        if any(
            fnmatchcase(normalize("NFC", name).strip().casefold(), pattern)
            for pattern in (wanted, f"{wanted}@*", f"* - {wanted}")
        )
    ]
