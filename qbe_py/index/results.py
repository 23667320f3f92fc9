"""What a search returns."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import polars as pl

from qbe_py.audio.clip import Clip, Query
from qbe_py.errors import InputError
from qbe_py.faults import OnFault
from qbe_py.search.table import with_rows_for_copies

log = logging.getLogger(__name__)

_FORMATS_WITHOUT_MARKS = ("textgrid", "eaf", "audacity", "clips")
"""In these a rejected hit would pass for a find."""
_TABLES = ("tsv", "csv", "jsonl")


class Hit(NamedTuple):
    query: str
    recording: str
    start: float
    """Seconds into the recording's file."""
    end: float
    score: float
    """Higher is better."""
    decision: bool | None = None
    """YES or NO, if the system has probabilities or a threshold."""
    probability: float | None = None
    mark: str | None = None
    """`right` or `wrong`, if the user has marked it."""
    copies: str | None = None
    """Where else the very same speech is, as spans with ` | ` between them."""


@dataclass(frozen=True)
class Results:
    """Each query's hits together, best first."""

    table: pl.DataFrame
    """The fields of `Hit` as columns, less those that the search has no values for."""
    queries: Sequence[Query]
    recordings: Mapping[str, Clip]
    check_unchanged: Callable[[str], None]
    """Raises InputError if the named recording's file is not as it was indexed."""
    inputs: Sequence[Path] = ()
    """The files that the search was given."""
    log_odds: pl.Series | None = None
    """Of each row, before any marks refitted them. A later search's `judged` takes these."""
    tabulates_copies: bool = False
    """Whether a saved table gives each copy a row, as a script that asks for N hits expects."""

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Hit]:
        return (Hit(**row) for row in self.table.iter_rows(named=True))

    def __getitem__(self, number: int) -> Hit:
        return Hit(**self.table.row(number, named=True))

    def __str__(self) -> str:
        from qbe_py.export.terminal import format_hits

        return format_hits(self.table)

    def save(
        self, path: str | PathLike[str], format: str | None = None, *, on_fault: OnFault = None
    ) -> list[Path]:
        """Write any of the outputs of `qbe search --out`. Returns the files written.

        Reports, clips and tiers leave out a recording that has changed since it was indexed.
        `on_fault` is told of it, or else it is logged.
        """
        from qbe_py.export.formats import FORMATS, check_destination, write_hits

        format, hits = check_destination(Path(path), format, self.inputs), self.table
        if FORMATS[format].needs_audio:
            hits = self._in_unchanged_files(on_fault or log.warning)
        if "mark" in hits and format in _FORMATS_WITHOUT_MARKS:
            hits = hits.filter(pl.col("mark").ne_missing("wrong"))
        if self.tabulates_copies and format in _TABLES:
            hits = with_rows_for_copies(hits)
        return write_hits(hits, Path(path), self.recordings, self.queries, format)

    def _in_unchanged_files(self, on_fault: Callable[[InputError], object]) -> pl.DataFrame:
        names, faults = self.table["recording"].unique(maintain_order=True), {}
        for name in names:
            try:
                self.check_unchanged(name)
            except InputError as fault:
                faults[name] = fault
        if faults and len(faults) == len(names):
            raise faults[names[0]]
        for cause in faults.values():
            on_fault(InputError(f"{cause}. Its hits are left out"))
        return self.table.filter(~pl.col("recording").is_in(list(faults)))
