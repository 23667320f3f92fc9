"""The words of a transcribed sentence, without its punctuation."""

import re
from unicodedata import category

_BETWEEN_WORDS = re.compile(
    r"[\s\u200b—–―…，。、；！？：،؛؟।॥።፣፡]+|-{2,}|\.{2,}|(?<=[^\W\d])[,;](?=[^\W\d])"
)
# An apostrophe at the edge of a word is often a glottal stop. Two are quotation marks if they curl
# towards each other, enclose a single word, or enclose words that end with punctuation.
_QUOTATION = re.compile(
    r"(?<!\w)(?:‘[^‘]{1,500}?’|'[^\s']+'|'\w(?:[^']|(?<=\w)'(?=\w)){0,500}?[.,!?]')(?!\w)"
)
_LETTERS = "'’‘-‐‑·@#%&_\\"
"""Punctuation to Unicode, but part of a word in orthographies, glosses, SAMPA or Praat."""
_INITIALS = "!?"
"""These start no sentence. Before a word they are a click and a glottal stop."""
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_PLAIN = str.maketrans("’‘ʼʻ‐‑", "''''--")


def split_words(text: str) -> list[str]:
    """The words of a text, in their own letter case and with their own apostrophes and hyphens.

    Punctuation is taken from the edges of words only: `ng'ombe`, `-ka`, `ta'` and `3SG.POSS` stay.
    """
    tokens = _BETWEEN_WORDS.split(_QUOTATION.sub(lambda quoted: quoted[0][1:-1], text))
    words = (token if token.isalnum() else _trimmed(token) for token in tokens)
    return [word for word in words if word.strip(_LETTERS + _INITIALS)]


def comparable_words(text: str) -> list[str]:
    """`split_words` with one form of apostrophe and of hyphen, since editors swap them.

    A text of punctuation alone, such as the phone `?`, is its own word.
    """
    return [word.translate(_PLAIN) for word in split_words(text)] or text.split()


def _trimmed(token: str) -> str:
    """The token from its first letter to its last, with the marks that touch those and belong."""
    letters = [at for at, character in enumerate(token) if not category(character).startswith("P")]
    if not letters:
        return ""
    start, end = letters[0], letters[-1] + 1
    while start and token[start - 1] in _LETTERS + _INITIALS:
        start -= 1
    # The bracket of `dog(s)` closes a part of the word.
    closers = "".join(closer for opener, closer in _BRACKETS.items() if opener in token[start:end])
    while end < len(token) and token[end] in _LETTERS + closers:
        end += 1
    return token[start:end]
