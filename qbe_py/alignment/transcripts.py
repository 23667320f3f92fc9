"""Reading transcribed sentences from EAF and TextGrid files, tables, and folders of them."""

import re
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from qbe_py.annotations.labels import TIERED
from qbe_py.annotations.words import split_words
from qbe_py.audio.clip import Clip
from qbe_py.corpora.annotated import read_annotated
from qbe_py.corpora.examples import Labelled
from qbe_py.corpora.names import Names
from qbe_py.corpora.queries import TABLES
from qbe_py.errors import InputError
from qbe_py.faults import OnFault, report, reporting

Paths = str | PathLike[str] | Sequence[str | PathLike[str]]

NAMES = (
    "text", "sentence", "sentences", "transcript", "transcription", "utterance", "utterances",
    "phrase", "phrases", "tx", "orthography", "annotation", "words",
)  # fmt: skip
"""The usual names of the tier or the column that holds the sentences."""
_NOTE = re.compile(r"(?<!\w)(?:\[[^\]]*\]|<[^>]*>|\{[^}]*\}|\(\(.*?\)\)|\([^)]*\)(?!\w)|&=\S+)")
_UNCLEAR = re.compile(r"(?i)x{3,}")


class Sentence(NamedTuple):
    clip: Clip
    """Sentences with no times of their own share their whole recording, in order."""
    words: tuple[str, ...]
    where: str
    """The file, the text and the time or the line, to begin a message with."""


def read_transcripts(
    paths: Paths,
    tier: str | None = None,
    archive: Mapping[str, Clip] = {},
    on_fault: OnFault = None,
    channel: int | None = None,
) -> list[Sentence]:
    """The sentences that have words. Their recordings are looked for in `archive` too."""
    given = [Path(paths)] if isinstance(paths, str | PathLike) else [*map(Path, paths)]
    files, names = transcript_files(given), Names(archive)
    sentences = []
    for file in files:
        # With no other file to go on with, the fault itself is the best message.
        with reporting(on_fault if len(files) > 1 else None):
            rows = read_annotated(file, names, tier, channel, on_fault, usual=NAMES, headings=NAMES)
            sentences += [sentence for row in rows if (sentence := _sentence(row, on_fault))]
    if not sentences:
        raise InputError(f"{', '.join(map(str, given))}: no transcribed sentence could be read")
    return sentences


def transcript_files(paths: Sequence[Path]) -> list[Path]:
    """The files, and those in the folders. An EAF stands for a TextGrid or table of its name."""
    files = []
    for path in paths:
        if path.is_dir():
            files += _in_folder(path)
        elif not path.exists():
            raise InputError(f"{path}: no such file or folder")
        elif path.suffix.lower() in (*TIERED, *TABLES):
            files.append(path)
        else:
            raise InputError(f"{path}: transcripts must be EAF, TextGrid, TSV or CSV files")
    return list(dict.fromkeys(files))


def spoken_words(text: str) -> tuple[str, ...]:
    """The words of a sentence, without punctuation, notes such as `[laughs]`, and `xxx`."""
    words = split_words(_NOTE.sub(" ", text))
    return tuple(word for word in words if not _UNCLEAR.fullmatch(word))


def _in_folder(folder: Path) -> list[Path]:
    found: dict[Path, Path] = {}
    inside = sorted(folder.rglob("*"))
    # A folder's text files are notes more often than not.
    for suffix in (".eaf", ".textgrid", ".tsv", ".csv"):
        for file in inside:
            hidden = any(part.startswith(".") for part in file.relative_to(folder).parts)
            if file.suffix.lower() == suffix and not hidden:
                found.setdefault(file.with_suffix(""), file)
    if not found:
        raise InputError(f"{folder}: holds no EAF, TextGrid, TSV or CSV file")
    return sorted(found.values())


def _sentence(row: Labelled, on_fault: OnFault) -> Sentence | None:
    if not (words := spoken_words(row.text)):
        return None
    if row.clip is None:
        report(InputError(f"{row.where}: no value for 'file'"), on_fault)
        return None
    return Sentence(row.clip, words, row.where)
