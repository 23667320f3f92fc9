"""A user's own rules for letters and words that a voice reads wrongly."""

import re
import unicodedata
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from qbe_py.errors import InputError
from qbe_py.spelling.letters import regular
from qbe_py.tables import read_table, unguarded

_HEADINGS = {
    "from": ("letters", "letter", "spelling", "written", "grapheme", "word", "term"),
    "to": ("respelling", "sound", "say", "read as", "said", "ipa", "pronunciation"),
}


class Respellings:
    """Replaces letters in one pass, the longest match first, so that rules do not feed others."""

    def __init__(self, given: Mapping[str, str] | str | PathLike[str] | None) -> None:
        rules = _read(Path(given)) if isinstance(given, str | PathLike) else given or {}
        self.rules = {_key(old): new for old, new in rules.items() if _key(old)}
        if phrase := next((old for old in rules if len(old.split()) > 1), None):
            raise InputError(f"respellings apply within a word, so '{phrase}' would never match")
        self._pattern = re.compile("|".join(map(re.escape, sorted(self.rules, key=len)[::-1])))

    def apply(self, word: str) -> str:
        """The word respelled. It is /IPA/ only if a rule for the whole word makes it so."""
        key = _key(word)
        if key in self.rules:
            return self.rules[key]
        if not (self.rules and self._pattern.search(key)):
            return word
        return self._pattern.sub(lambda found: self.rules[found[0]].strip("/"), key)


def _key(letters: str) -> str:
    """Decomposed, so that a rule for a letter also holds under a tone mark."""
    return unicodedata.normalize("NFD", regular(letters.lower()))


def _read(path: Path) -> dict[str, str]:
    table = read_table(path, ["from"], ["to"], _HEADINGS)
    if "to" not in table:
        raise InputError(f"{path}: no column is headed 'to'. Respellings need: from, to")
    rules: dict[str, str] = {}
    for old, new, line in table["from", "to", "line"].rows():
        old, new = _key(unguarded(old)), unguarded(new or "")
        if rules.setdefault(old, new) != new:
            raise InputError(f"{path}, line {line}: '{old}' is already respelled as '{rules[old]}'")
    return rules
