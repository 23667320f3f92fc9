"""The list of a wordlist's words, in the order in which they are said."""

import re
from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from qbe_py.corpora.examples import SYNONYMS
from qbe_py.errors import InputError
from qbe_py.tables import read_table, read_text, unguarded

Words = str | PathLike[str] | Sequence[str]

_NUMBER = re.compile(r"^\d+(?:[.):]\s*|[\t,;]\s*| +)(?=\S)")


def read_words(words: Words) -> list[str]:
    """A list as it is, the lines of a file, which may be numbered, or a table's column `term`."""
    if not isinstance(words, str | PathLike):
        return list(words)
    path = Path(words)
    lines = [line.strip("\t ,;") for line in read_text(path).split("\n")]
    lines = [line for line in lines if line and not line.startswith("#")]
    if all(map(_NUMBER.match, lines)):
        lines = [_NUMBER.sub("", line) for line in lines]
    cells = {cell.strip('" ').lower() for line in lines[:1] for cell in re.split("[\t,;|]", line)}
    several_columns = any("\t" in line for line in lines) or (
        2 * sum(bool(re.search("[,;|]", line)) for line in lines) > len(lines)
    )
    if several_columns or cells & {"term", "word", "words"}:
        table = read_table(path, ["term"], synonyms={"term": SYNONYMS["term"]})
        lines = table["term"].to_list()
    if not lines:
        raise InputError(f"{path}: lists no words")
    return [" ".join(unguarded(line.strip('"')).split()) for line in lines]
