"""What a search returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import polars as pl

from qbe_py.audio.clip import Clip, Query


class Hit(NamedTuple):
    query: str
    recording: str
    start: float
    """Seconds into the recording's file."""
    end: float
    score: float
    """Higher is better."""
    decision: bool | None = None
    """Whether the score reaches the system's threshold, if it has one."""


@dataclass(frozen=True)
class Results:
    """Each query's hits together, best first."""

    table: pl.DataFrame
    """The fields of `Hit` as columns."""
    queries: Sequence[Query]
    recordings: Mapping[str, Clip]

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Hit]:
        return (Hit(*row) for row in self.table.iter_rows())

    def __getitem__(self, number: int) -> Hit:
        return Hit(*self.table.row(number))

    def __str__(self) -> str:
        from qbe_py.export.terminal import format_hits

        return format_hits(self.table)

    def save(self, path: str | PathLike[str], format: str | None = None) -> list[Path]:
        """Write any of the outputs of `qbe search --out`. Returns the files written."""
        from qbe_py.export.formats import write_hits

        return write_hits(self.table, Path(path), self.recordings, self.queries, format)
