"""Going back from a hits file of the workflow to the search that wrote it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from qbe_py.corpora.manifest import Manifest
from qbe_py.errors import InputError
from qbe_py.matching import kernel
from qbe_py.matching.paths import Match, best_path
from qbe_py.search.archive import Archive
from qbe_py.search.hits import Hits
from qbe_py.search.listing import Listing
from qbe_py.search.places import Place
from qbe_py.search.rating import Ratings
from qbe_py.search.searcher import Searcher
from qbe_py.search.table import hits_table
from qbe_py.search.templates import Matcher, Template
from qbe_py.stages import search
from qbe_py.stages.calls import values
from qbe_py.stages.seals import arguments_of
from qbe_py.stages.shards import by_tokenizer

CONTEXT = 2.0
"""Seconds of the recording that are drawn on each side of a hit."""


@dataclass(frozen=True)
class Origin:
    """The job that wrote a hits file, as its seal records it."""

    file: Path

    @classmethod
    def of(cls, file: Path) -> "Origin | None":
        """None if the file is not where the workflow wrote it."""
        words = arguments_of(file)
        return cls(file) if "system" in words and file.absolute().match(words["out"][0]) else None

    def named(self, hits: Hits) -> pl.DataFrame:
        """The hits of an HDF5 file, with names and seconds. A score is minus the cost."""
        job = self._arguments(search.detect)
        batch = search.batch_rows(len(self._queries), job["batch"], job["batches"])
        ratings, archive = Ratings(-hits.cost.astype(float)), self._searcher.archive
        return hits_table(hits, ratings, Listing.of_all(hits), self._queries[batch], archive)

    def match(self, hit: dict[str, Any]) -> Match:
        """The query's distances around a row of the hits table, and its best path there."""
        archive, system = self._searcher.archive, self._searcher.system
        origin, place = self._place(hit)
        # Segmental DTW's windows start only at every so many frames of the recording.
        first = place.start - place.start % system.variant().options()[-1]
        context = round(CONTEXT * archive.rate)
        shown = place._replace(
            start=max(0, first - context),
            end=min(int(archive.lengths[place.recording]), place.end + context),
        )
        matcher = Matcher(archive, system)
        query, _ = matcher.joined([self._template(hit["query"])])
        streams = matcher.streams(query, archive.frames_at(shown))
        span = first - shown.start, place.end - shown.start
        path = best_path(streams, span, system.variant())
        start = origin + shown.start / archive.rate
        return Match(kernel.distances(streams), path, start, archive.rate)

    @cached_property
    def _searcher(self) -> Searcher:
        job = self._arguments(search.detect)
        return Searcher(Archive.of_streams(by_tokenizer(job["streams"])), job["system"])

    @cached_property
    def _queries(self) -> list[str]:
        manifest = Manifest.load(self._arguments(search.detect)["queries"])
        return [query.name for query in manifest.queries]

    def _arguments(self, function: Callable[..., object]) -> dict[str, Any]:
        """Those of the job's arguments that the function takes."""
        words = arguments_of(self.file)
        root = self.file.absolute().parents[len(Path(words["out"][0]).parts) - 1]
        return values(function, words, root)

    def _template(self, query: str) -> Template:
        # The job that writes a table is given no examples, but those before it were.
        earlier = self._arguments(search.normalise).get("hits", [])
        source = Origin.of(earlier[0]) if self.file.suffix == ".tsv" else self
        if source is None:
            raise InputError(f"{earlier[0]}: missing. `qbe run --force {self.file}` makes it again")
        alone: dict[str, Any] = {"batch": self._queries.index(query), "batches": len(self._queries)}
        [probe] = search.probes_of(self._searcher, **source._arguments(search.probes_of) | alone)
        return probe.template

    def _place(self, hit: dict[str, Any]) -> tuple[float, Place]:
        """The second of its file at which the hit's recording starts, and the hit's frames."""
        archive = self._searcher.archive
        for number, name in enumerate(archive.recordings.column("name")):
            clip = archive.recordings.clip(number) if name == hit["recording"] else None
            if clip and (clip.channel or 1) == hit.get("channel", 1):
                start, end = (round((hit[k] - clip.start) * archive.rate) for k in ("start", "end"))
                if 0 <= start < archive.lengths[number]:
                    return clip.start, Place(number, start, min(end, int(archive.lengths[number])))
        raise InputError(f"{self.file}: its search did not cover {hit['recording']} at that time")
