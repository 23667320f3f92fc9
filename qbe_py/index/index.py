"""The Python API, which the commands `index` and `search` also call."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl
from msgspec.structs import replace
from threadpoolctl import threadpool_limits

from qbe_py.audio.clip import Clip, Query
from qbe_py.encoding.examples import Example
from qbe_py.encoding.pipeline import Pipeline
from qbe_py.errors import InputError
from qbe_py.index.builder import Summary, update
from qbe_py.index.catalog import Catalog
from qbe_py.index.choice import default_system, with_system
from qbe_py.index.requests import Queries, Spec, requested
from qbe_py.index.results import Results
from qbe_py.parallel import available_cores, ordered_map
from qbe_py.search.archive import Archive
from qbe_py.search.detection import detect
from qbe_py.search.hits import among_best, chosen
from qbe_py.search.normalisation import final_scores
from qbe_py.search.probes import EncodedExample, make_probes, uncropped
from qbe_py.search.rescoring import rescore
from qbe_py.search.table import hits_table
from qbe_py.store.models import load_model

Top = int | Literal["all"] | None
DEFAULT_TOP = 10
_BATCH_CELLS = 1 << 27
"""Queries times archive frames in one pass, which bounds the memory that their hits take."""


class Index:
    """Recordings, encoded and ready to be searched."""

    def __init__(self, path: Spec, system: str | None = None, config: Spec | None = None) -> None:
        """Open an index. `system` may name another that searches the same streams."""
        self.path = Path(path)
        catalog = with_system(Catalog.load(self.path), self.path, system, _path(config))
        root = catalog.audio_root(self.path)
        if not catalog.complete or not catalog.shards:
            raise InputError(f"{path}: indexing has not finished. Run `qbe index` on {root} again")
        self.system = catalog.system_name
        self.summary = Summary(unchanged=len(catalog.entries()))
        """What the `build` that gave this index did."""
        self._settings, self.channel = replace(catalog.system, hits="all"), catalog.channel
        paths = [catalog.stream_paths(self.path, shard) for shard in catalog.shards]
        try:
            self._archive = Archive({name: [p[name] for p in paths] for name in paths[0]})
            models = {k: load_model(p) for k, p in catalog.model_paths(self.path).items()}
        except InputError as error:
            raise InputError(f"{error}. `qbe index` on {root} repairs it") from None
        self._pipeline = Pipeline(catalog.graph(), models)
        entries = catalog.entries()
        self._archive.recordings = [replace(e.clip, path=f"{root}/{e.clip.path}") for e in entries]
        self._archive.durations = [entry.duration for entry in entries]
        self.recordings = {clip.name: clip for clip in self._archive.recordings}
        self.seconds = sum(self._archive.durations)

    @classmethod
    def build(
        cls,
        audio: Spec,
        path: Spec | None = None,
        *,
        system: str | None = None,
        config: Spec | None = None,
        channel: int | None = None,
        threads: int | None = None,
        progress: bool = False,
    ) -> "Index":
        """Index a folder or one recording, or bring its index up to date.

        With no `path` the index is kept in the user's cache. Files that cannot be read are left
        out, and listed in `summary.faults`.
        """
        folder = _path(path) or _cached(Path(audio), system, _path(config), channel)
        threads = threads or available_cores()
        summary = update(Path(audio), folder, system, _path(config), channel, threads, progress)
        index = cls(folder)
        index.summary = summary
        return index

    def search(
        self,
        queries: Queries,
        *,
        top: Top = None,
        tier: str | None = None,
        threads: int | None = None,
        on_fault: Callable[[InputError], object] | None = None,
    ) -> Results:
        """Each query's `top` best hits. By default ten, and any more that reach the threshold.

        An example that is silent, too short or too long raises InputError, unless `on_fault` is
        there to be told of it, and then the others are searched for.
        """
        if top not in (None, "all") and not (isinstance(top, int) and top > 0):
            raise InputError(f"`top` is {top!r}, and not a positive number or 'all'")
        threads = threads or available_cores()
        found: list[Query] = []
        tables = []
        wanted = requested(queries, tier, self.channel, self.recordings)
        size = int(np.clip(_BATCH_CELLS // self._archive.lengths.sum(), 1, 128))
        with threadpool_limits(1):
            for at in range(0, len(wanted), size):
                batch = self._encoded(wanted[at : at + size], threads, on_fault)
                found += batch
                tables.append(self._search(batch, top, threads))
        if not found:
            raise InputError("there is no query that can be searched for")
        return Results(pl.concat(tables), found, self.recordings)

    def _encoded(
        self,
        wanted: list[tuple[str, list[Clip | Example]]],
        threads: int,
        on_fault: Callable[[InputError], object] | None,
    ) -> dict[Query, list[EncodedExample]]:
        def usable(given: Clip | Example) -> list[tuple[Clip, Example]]:
            """The clip as it was given, and what is encoded of it."""
            try:
                example = Example.read(given) if isinstance(given, Clip) else given
                word = example.trimmed() if self._settings.trim else example
                return [(example.clip, word.checked())]
            except InputError as error:
                if on_fault is None:
                    raise
                on_fault(error)
                return []

        def encode(example: Example) -> EncodedExample:
            encoded = example.encode(self._pipeline, self._settings.streams)
            return example.clip, {name: stream.frames for name, stream in encoded.items()}

        examples = [[example for given in own for example in usable(given)] for _, own in wanted]
        encoded = ordered_map(encode, (word for own in examples for _, word in own), threads)
        return {
            Query(name, tuple(clip for clip, _ in own)): [next(encoded) for _ in own]
            for (name, _), own in zip(wanted, examples, strict=True)
            if own
        }

    def _search(
        self, batch: dict[Query, list[EncodedExample]], top: Top, threads: int
    ) -> pl.DataFrame:
        archive, system = self._archive, self._settings
        probes = make_probes(archive, list(batch.values()), system)
        hits = detect(archive, probes, system.first_pass(), threads)
        hits = uncropped(rescore(archive, probes, hits, system, threads), archive, system)
        scores = final_scores(hits, system)
        if top != "all":
            keep = among_best(hits, top or DEFAULT_TOP)
            if top is None and system.threshold is not None:
                keep |= scores >= system.threshold
            hits, scores = chosen(hits, keep), scores[keep]
        names = [query.name for query in batch]
        return hits_table(hits, scores, names, archive, system.threshold).drop("channel")


def _path(given: Spec | None) -> Path | None:
    return None if given is None else Path(given)


def _cached(audio: Path, system: str | None, config: Path | None, channel: int | None) -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    key = (
        str(audio.resolve()),
        system or default_system(),
        config and config.read_bytes(),
        channel,
    )
    return (
        Path(os.environ.get("QBE_CACHE") or home / "qbe")
        / hashlib.sha256(ascii(key).encode()).hexdigest()[:16]
    )
