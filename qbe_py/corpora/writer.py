"""Writing a split in the folder layout."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import soundfile

from qbe_py.annotations.tiers import Interval
from qbe_py.arrays import Floats
from qbe_py.files import replacing


def write_audio(path: Path, samples: Floats, rate: int) -> None:
    with replacing(path) as scratch:
        soundfile.write(scratch, samples.clip(-1, 1), rate, "PCM_16", format=path.suffix[1:])


def write_ctm(path: Path, labels: dict[str, list[Interval]]) -> None:
    write_lines(
        path,
        (
            f"{recording} 1 {start:.3f} {end - start:.3f} {label}"
            for recording, intervals in labels.items()
            for start, end, label in intervals
        ),
    )


def write_pairs(path: Path, header: Sequence[str], pairs: dict[str, str]) -> None:
    write_lines(path, map("\t".join, [header, *pairs.items()]))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with replacing(path) as scratch:
        scratch.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
