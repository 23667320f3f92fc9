"""A job's command line, and the values that it gives its function."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec

Words = dict[str, list[str]]
"""The words that follow each `--PARAMETER`."""


def parameters(function: Callable[..., object]) -> dict[str, Any]:
    """Each parameter's annotation."""
    return {name: hint for name, hint in get_type_hints(function).items() if name != "return"}


def values(function: Callable[..., object], words: Words, root: Path = Path()) -> dict[str, Any]:
    """Read the words of those of the function's parameters that have any, by their annotations.

    A list of paths takes any number of words, a path or a string is itself, and all else is JSON.
    Paths start from `root`.
    """
    hints = parameters(function)
    return {name: _value(words[name], hints[name], root) for name in hints if words.get(name)}


def _value(words: list[str], hint: Any, root: Path) -> Any:
    if hint == Sequence[Path]:
        return [root / word for word in words]
    [word] = words
    if Path in (hint, *get_args(hint)):
        return root / word
    if hint is str or get_origin(hint) is Literal:
        return word
    return msgspec.json.decode(word, type=hint)
