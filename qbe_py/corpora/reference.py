"""The truth about a split, which only scoring may read."""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import polars as pl

from qbe_py.annotations.labels import LABELS
from qbe_py.annotations.nist import EXCERPTS
from qbe_py.corpora.rules import Rules


@dataclass(frozen=True)
class Reference:
    words: pl.DataFrame
    """recording, channel, start, end, label, and from an RTTM subtype and speaker."""
    terms: dict[str, str]
    """Each query's term, by the query's name."""
    excerpts: pl.DataFrame
    """recording, channel, start, end, and from an ECF halved: all that is searched."""
    kinds: dict[str, list[str]] = field(default_factory=dict)
    """The names of the queries of each type."""
    synthetic: bool = False
    """Whether the speech is synthesised, which every report of it must say."""
    keep_case: bool = False
    """Whether a term matches only words in its own letter case."""
    rules: Rules = field(default_factory=Rules)

    def json(self) -> bytes:
        fields = vars(self) | {
            "words": self.words.to_dict(as_series=False),
            "excerpts": self.excerpts.to_dict(as_series=False),
        }
        return msgspec.json.encode(fields)

    @classmethod
    def load(cls, path: Path) -> "Reference":
        fields = msgspec.json.decode(path.read_bytes())
        texts = {name: LABELS.get(name, pl.String()) for name in fields["words"]}
        fields["words"] = pl.DataFrame(fields["words"], schema=texts)
        fields["excerpts"] = pl.DataFrame(fields["excerpts"], schema_overrides=EXCERPTS)
        fields["rules"] = Rules(**fields.get("rules", {}))
        return cls(**fields)
