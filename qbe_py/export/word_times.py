"""The words that an alignment or a split gives, and the files that they can be saved as."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from os.path import relpath
from pathlib import Path
from typing import NamedTuple

import polars as pl

from qbe_py.audio.clip import Clip
from qbe_py.errors import InputError
from qbe_py.export.destination import check_destination
from qbe_py.export.names import as_text, file_name, one_line
from qbe_py.export.tiers import Interval, Tiers, without_overlaps
from qbe_py.files import replacing

SUFFIXES = (".ctm", ".TextGrid", ".eaf", ".tsv", ".csv")


class Word(NamedTuple):
    word: str
    file: str
    start: float
    """Seconds into the file."""
    end: float
    confidence: float | None = None
    """Of an aligned word: from 0, for a match no better than chance, to 1, for a usual one."""
    speaker: str = ""
    channel: int | None = None


@dataclass(frozen=True)
class WordTimes:
    words: list[Word]
    left_out: Sequence[str] = ()
    """A message for each sentence that could not be aligned."""

    def __len__(self) -> int:
        return len(self.words)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    def save(self, path: str | PathLike[str]) -> list[Path]:
        """Write a CTM, a table, or a TextGrid or EAF a recording. Returns the files written."""
        out, recordings = Path(path), list(dict.fromkeys(word.file for word in self))
        files = check_word_times(out, recordings)
        match out.suffix.lower():
            case ".ctm":
                _write_ctm(self.words, out)
            case ".tsv" | ".csv":
                _write_table(self.words, out)
            case _:
                by_file: dict[str, list[Word]] = {}
                for word in self:
                    by_file.setdefault(word.file, []).append(word)
                for recording, words in by_file.items():
                    _write_tiers(_tiers(words), files[recording], Clip("", recording))
        return list(dict.fromkeys(files.values()))


def check_word_times(out: Path, recordings: list[str]) -> Mapping[str, Path]:
    """The file that each recording's words would go to. Raises InputError if they could not."""
    suffix = out.suffix.lower()
    if suffix not in map(str.lower, SUFFIXES):
        raise InputError(f"{out}: unknown kind of output. End it in one of: {' '.join(SUFFIXES)}")
    # Word times get corrected by hand in any format, so each is guarded as annotations are.
    check_destination(out, "eaf" if suffix == ".eaf" else "textgrid")
    tiered = suffix in (".textgrid", ".eaf")
    if out.is_dir() and not tiered:
        raise InputError(f"{out}: is a folder. Name a file")
    if suffix in (".tsv", ".csv") or (len(recordings) == 1 and not out.is_dir()):
        return dict.fromkeys(recordings, out)
    stems: dict[str, str] = {}
    for recording in recordings:
        if (other := stems.setdefault(Path(recording).stem.casefold(), recording)) != recording:
            raise InputError(
                f"{out}: {other} and {recording} would have one name in it. Write a .tsv table, "
                "or align them apart"
            )
    return {
        recording: out / (file_name(Path(recording).stem) + out.suffix) if tiered else out
        for recording in recordings
    }


def _write_tiers(tiers: Tiers, out: Path, recording: Clip) -> None:
    """A new EAF or TextGrid, by the suffix."""
    if out.suffix.lower() == ".eaf":
        from qbe_py.export.elan import new_eaf

        new_eaf(tiers, out, recording)
    else:
        from qbe_py.export.praat import new_textgrid

        new_textgrid(tiers, out, recording)


def _labels(word: Word) -> list[str]:
    """The word, and its confidence if it has one."""
    return [one_line(word.word), *([] if word.confidence is None else [f"{word.confidence:.2f}"])]


def _tiers(words: list[Word]) -> Tiers:
    """`words` and `confidence`, or a pair of them for each of several speakers."""
    several = len({word.speaker for word in words}) > 1
    tiers: dict[str, list[Interval]] = {}
    for word in words:
        whose = f"@{word.speaker}" if several and word.speaker else ""
        for name, label in zip(("words", "confidence"), _labels(word), strict=False):
            tiers.setdefault(name + whose, []).append(Interval.of(word.start, word.end, label))
    return without_overlaps(tiers)


def _write_ctm(words: list[Word], out: Path) -> None:
    lines = []
    for word in sorted(
        words, key=lambda word: (Path(word.file).stem, word.channel or 1, word.start)
    ):
        stem = one_line(Path(word.file).stem)
        times = f"{word.start:.3f}", f"{word.end - word.start:.3f}"
        fields = stem, str(word.channel or 1), *times, *_labels(word)
        # Where tabs separate, a name may hold spaces.
        lines.append(("\t" if " " in stem + word.word else " ").join(fields) + "\n")
    with replacing(out) as scratch:
        scratch.write_text("".join(lines), encoding="utf-8")


def _write_table(words: list[Word], out: Path) -> None:
    """A query table: its files are found from its own folder."""
    table = pl.DataFrame(words, schema=Word._fields, orient="row", infer_schema_length=None)
    paths = {
        file: relpath(Path(file).resolve(), out.parent.resolve()) for file in set(table["file"])
    }
    unused = [name for name in ("speaker", "channel") if not any(table[name])]
    unused += ["confidence"] * table["confidence"].has_nulls()
    table = table.drop(unused).with_columns(pl.col("file").replace(paths))
    comma = out.suffix.lower() == ".csv"
    with replacing(out) as scratch:
        table.with_columns(as_text(pl.col(pl.String))).write_csv(
            scratch, separator="," if comma else "\t", float_precision=3, include_bom=comma
        )
