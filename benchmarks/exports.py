"""`qbe export`, and the marks file's own work, for an afternoon's marks and for years of them."""

import hashlib
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import soundfile

from benchmarks.timing import Row, command, row, seconds
from benchmarks.workspace import FOLDER, Workspace
from qbe_py.audio.clip import Clip
from qbe_py.export.elan import new_eaf
from qbe_py.export.praat import new_textgrid
from qbe_py.export.tiers import Interval
from qbe_py.marks.file import DEFAULT_NAME, MarksFile
from qbe_py.marks.records import Hit, Place, Recording

_RATE, _SECONDS = 8000, 60
_TIERS, _ANNOTATIONS = 3, 100
"""In each recording's EAF and TextGrid."""
_HITS_A_TERM = 30
"""A third each are right, wrong and unmarked."""


class Size(NamedTuple):
    recordings: int
    terms: int


SIZES = {"small": Size(3, 10), "large": Size(500, 1000)}


def run(_: Workspace) -> Iterator[Row]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name, size in SIZES.items():
        with TemporaryDirectory(dir=FOLDER) as scratch:
            field, out = Path(scratch, "field").absolute(), Path(scratch, "out")
            with closing(fieldwork(field, size)) as marks:
                yield from _marks_file(f"export/{name}", marks)
            commands = {
                "eaf": ["--into", field, "--format", "eaf", "--out", out / "eaf"],
                "textgrid": ["--into", field, "--format", "textgrid", "--out", out / "textgrid"],
                "clips": ["--out", out / "words.clips"],
                "table": ["--out", out / "marks.tsv"],
            }
            for kind, arguments in commands.items():
                elapsed, peak = command(["export", field, *arguments])
                yield row(f"export/{name}/{kind}", elapsed, peak_mb=peak)
            arguments = [
                out / "marks.tsv",
                "--into",
                field,
                "--format",
                "eaf",
                "--out",
                out / "again",
            ]
            elapsed, peak = command(["export", *arguments])
            yield row(f"export/{name}/eaf-from-table", elapsed, peak_mb=peak)


def _marks_file(case: str, marks: MarksFile) -> Iterator[Row]:
    hit, turns = marks.hits.confirmed()[0], count()

    def mark() -> None:
        marks.hits.mark(hit.term, hit.place, "right" if next(turns) % 2 else "wrong")

    yield row(f"{case}/mark", seconds(mark, runs=10))
    yield row(f"{case}/list-terms", seconds(marks.terms.all))


def fieldwork(folder: Path, size: Size) -> MarksFile:
    """Makes recordings of noise, an EAF and a TextGrid of each, and their marks file."""
    random, marks = np.random.default_rng(0), MarksFile(folder / DEFAULT_NAME)
    with marks.transaction():
        digests = []
        for number in range(size.recordings):
            recording = _annotated_noise(folder / f"{number // 50}/{number}.wav", random)
            marks.hits.remember(recording)
            digests.append(recording.digest)
        for number in range(size.terms):
            term = marks.terms.add(f"term {number}")
            starts = random.choice(_SECONDS - 1, _HITS_A_TERM, replace=False) + random.random()
            places = [Place(str(random.choice(digests)), at, at + 0.6) for at in starts.round(3)]
            marks.hits.replace_unmarked(term, [Hit(term, place, score=0.5) for place in places])
            for right, wrong in zip(places[::3], places[1::3], strict=True):
                marks.hits.mark(term, right, "right")
                marks.hits.mark(term, wrong, "wrong")
    return marks


def _annotated_noise(path: Path, random: np.random.Generator) -> Recording:
    path.parent.mkdir(exist_ok=True)
    soundfile.write(path, random.integers(-999, 999, _SECONDS * _RATE, np.int16), _RATE)
    step = 1000 * _SECONDS // _ANNOTATIONS
    words = [Interval(n * step, (n + 1) * step - 50, f"word {n}") for n in range(_ANNOTATIONS)]
    tiers = {f"speaker {n}": words for n in range(_TIERS)}
    new_eaf(tiers, path.with_suffix(".eaf"), Clip(path.stem, str(path)))
    new_textgrid(tiers, path.with_suffix(".TextGrid"), Clip(path.stem, str(path)))
    digest, status = hashlib.sha256(path.read_bytes()).hexdigest(), path.stat()
    return Recording(digest, path.stem, str(path), status.st_size, status.st_mtime_ns)
