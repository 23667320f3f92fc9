"""The truth about a split, which only scoring may read."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import polars as pl

from qbe_py.annotations.labels import LABELS
from qbe_py.annotations.nist import EXCERPTS


@dataclass(frozen=True)
class Reference:
    words: pl.DataFrame
    """recording, channel, start, end, label."""
    terms: dict[str, str]
    """Each query's term, by the query's name."""
    excerpts: pl.DataFrame
    """recording, channel, start, end: all that is searched."""
    kinds: dict[str, list[str]] = field(default_factory=dict)
    """The names of the queries of each type."""
    synthetic: bool = False
    """Whether the speech is synthesised, which every report of it must say."""

    def json(self) -> bytes:
        fields = vars(self) | {
            "words": self.words.select(LABELS.names()).to_dict(as_series=False),
            "excerpts": self.excerpts.select(EXCERPTS.names()).to_dict(as_series=False),
        }
        return msgspec.json.encode(fields)

    @classmethod
    def load(cls, path: Path) -> "Reference":
        fields = msgspec.json.decode(path.read_bytes())
        fields["words"] = pl.DataFrame(fields["words"], schema=LABELS)
        fields["excerpts"] = pl.DataFrame(fields["excerpts"], schema=EXCERPTS)
        return cls(**fields)
