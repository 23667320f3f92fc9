"""Which class of the coding tree each phone label belongs to."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from qbe_py.tokenizers.phonetic.outline import Entry

IGNORED = -1
SUFFIXES = (re.compile(r"_[BIES]$", re.IGNORECASE), re.compile(r"(?<=\D)[012]$"))
"""Kaldi's mark of the place in a word, then ARPAbet's stress digit."""


@dataclass(frozen=True)
class PhoneMap:
    path: Path
    numbers: dict[str, int]
    case_matters: bool
    """It does only in a map that uses both cases, as X-SAMPA's `s` and `S` are two phones."""

    def number(self, label: str) -> int | None:
        """The number of the label's class, IGNORED, or None if the label is unknown."""
        label = unicodedata.normalize("NFC", label.strip())
        if not self.case_matters:
            label = label.lower()
        for suffix in SUFFIXES:
            if label not in self.numbers:
                label = suffix.sub("", label)
        return self.numbers.get(label)


def read_phone_map(path: Path, classes: Sequence[str]) -> PhoneMap:
    """Read a map onto the `classes` of a tree."""
    groups: list[tuple[int, Entry]] = []
    for section, body in Entry.read(path).pairs():
        if section.text().lower() == "ignore":
            groups.append((IGNORED, body))
        elif section.text().lower() == "classes":
            for name, labels in body.pairs():
                if name.text() not in classes:
                    raise name.fault(f"the coding tree has no class {name.text()!r}")
                groups.append((classes.index(name.text()), labels))
        else:
            raise section.fault(f"expected `classes` or `ignore`, not {section.text()!r}")

    numbers: dict[str, int] = {}
    for number, labels in groups:
        for label in labels.items():
            if re.search(r"[\s,]", label.text()):
                raise label.fault(f"write the labels {label.text()!r} as a list, such as [a, b]")
            if numbers.setdefault(label.text(), number) != number:
                raise label.fault(f"the label {label.text()!r} is listed in two places")
    letters = "".join(numbers)
    if letters in (letters.lower(), letters.upper()):
        return PhoneMap(path, {label.lower(): n for label, n in numbers.items()}, False)
    return PhoneMap(path, numbers, True)
