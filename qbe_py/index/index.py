"""The Python API, which the commands and the server also call."""

import dataclasses
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from msgspec.structs import replace

from qbe_py.encoding.pipeline import Pipeline
from qbe_py.errors import DamageError, InputError
from qbe_py.faults import OnFault
from qbe_py.files import digest_of
from qbe_py.forks import refuse_after_fork
from qbe_py.index.cache import cached_folder
from qbe_py.index.catalog import CATALOG, is_index, model_paths, stream_paths
from qbe_py.index.entries import Stamp
from qbe_py.index.options import Channel, Options, channel_number
from qbe_py.index.progress import Progress, reporter
from qbe_py.index.queries import QueryEncoder
from qbe_py.index.recipe import Choice
from qbe_py.index.requests import Queries, Requests, Spec, files_in
from qbe_py.index.results import Hit, Results
from qbe_py.index.state import State, load_state
from qbe_py.index.summary import Summary
from qbe_py.index.upkeep import coarse_stream
from qbe_py.parallel import available_cores, single_threaded_blas
from qbe_py.search.archive import Archive
from qbe_py.search.coarse import CoarseStream
from qbe_py.search.judging import judged_by_marks
from qbe_py.search.listing import Top
from qbe_py.search.probability import Judged, Refit
from qbe_py.search.rating import check_threshold
from qbe_py.search.searcher import Searcher
from qbe_py.search.table import with_marks
from qbe_py.spelling.options import SpellingOptions
from qbe_py.store.models import load_model
from qbe_py.store.recordings import Recordings
from qbe_py.wordlists.words import Words

_BATCH_CELLS = 1 << 27
"""Queries times archive frames in one pass, which bounds the memory that their hits take."""
_LARGEST_BATCH = 128


class Index:
    """Recordings, encoded and ready to be searched by any number of threads.

    It stays as it was opened, whatever later updates do to its folder.
    """

    def __init__(self, path: Spec, system: str | None = None, config: Spec | None = None) -> None:
        """Open an index. `system` may name another that searches the same streams."""
        self.path, self._config = Path(path), _path(config)
        self._state = state = _finished_state(self.path)
        choice, catalog = Choice(system, self._config), state.catalog
        self._recipe, graph = choice.applied_to(catalog.recipe, self.path)
        self.system, self.channel, self.root = self._recipe.system_name, catalog.channel, state.root
        self._settings = replace(self._recipe.system, hits="all")
        self.recordings = Recordings(state.column, str(state.root))
        self.seconds = float(self.recordings.durations.sum())
        self.summary = Summary(unchanged=len(self.recordings))
        """What the `build` that gave this index did."""
        self._folder = folder = self.path.absolute()
        shards = [stream_paths(folder, self._settings.streams, k) for k in catalog.shards]
        with self._advising_repair():
            self._recipe.check_code(graph)
            self._archive = Archive(self.recordings, shards, list(catalog.shards.values()))
            models = model_paths(folder, graph, catalog.models)
            self._pipeline = Pipeline(graph, {k: load_model(path) for k, path in models.items()})
        self._weights_are_checked = False

    @classmethod
    def build(
        cls,
        audio: Spec,
        path: Spec | None = None,
        *,
        system: str | None = None,
        config: Spec | None = None,
        channel: Channel = None,
        prune: bool = False,
        threads: int | None = None,
        progress: bool | Progress = False,
    ) -> "Index":
        """Index a folder or one recording, or bring its index up to date.

        With no `path` the index is kept in the user's cache. Files that cannot be read are left
        out, and listed in `summary.faults`.
        """
        from qbe_py.index.builder import update, update_in_place

        if channel not in (None, "mixed") and not (isinstance(channel, int) and channel > 0):
            raise InputError(f"`channel` is {channel!r}, and not a positive number or 'mixed'")
        choice = Choice(system, _path(config))
        if (folder := _path(path)) is None:
            folder, choice = cached_folder(Path(audio), choice, channel_number(channel))
        is_own_folder = Path(audio) == folder and is_index(folder)
        with reporter(progress) as tell:
            options = Options(choice, channel, prune, threads or available_cores(), tell)
            summary = (
                update_in_place(folder, options)
                if is_own_folder
                else update(Path(audio), folder, options)
            )
        index = cls(folder, choice.system_name, config)
        index.summary = summary
        return index

    @classmethod
    def cached(
        cls,
        audio: Spec,
        *,
        system: str | None = None,
        config: Spec | None = None,
        channel: Channel = None,
    ) -> "Index | None":
        """The index that the cache has of these recordings, as it stands, if it can be opened."""
        choice = Choice(system, _path(config))
        folder, choice = cached_folder(Path(audio), choice, channel_number(channel))
        try:
            return cls(folder, choice.system_name, config)
        except InputError:
            return None

    def search(
        self,
        queries: Queries = (),
        *,
        text: str | Sequence[str] = (),
        words: Words | None = None,
        top: Top = None,
        tier: str | None = None,
        only: str | Sequence[str] | None = None,
        exhaustive: bool = False,
        threshold: float | None = None,
        judged: Judged = (),
        threads: int | None = None,
        on_fault: OnFault = None,
        **spelling: Any,
    ) -> Results:
        """Each query's `top` best hits. By default ten, and any more that are marked YES.

        `text` are typed terms, `words` name the entries of a wordlist, and `spelling` are the
        fields of `SpellingOptions`. `only` are patterns for the recordings, folders or speakers to
        search. An example or a spelling that cannot be used raises InputError, unless `on_fault`
        is there to be told of it, and then the others are searched for. Hits are YES from the
        probability `threshold` up. The queries' marks refit probabilities, and so do the `judged`.
        """
        refuse_after_fork()
        if top not in (None, "all") and not (isinstance(top, int) and top > 0):
            raise InputError(f"`top` is {top!r}, and not a positive number or 'all'")
        check_threshold(threshold, self._settings, self.system)
        threads = threads or available_cores()
        patterns = [only] if isinstance(only, str) else only
        regions = self._archive.whole(self.recordings.matching(patterns)) if patterns else None
        options = SpellingOptions.of(**spelling)
        requests = Requests(self.recordings, self.channel, tier, bool(options.language), on_fault)
        requests.add(queries, words)
        requests.add_text(text)
        wanted = requests.queries
        options.warn_if_unused(wanted)
        encoder = QueryEncoder(
            self._archive,
            self._settings,
            self._pipeline,
            options,
            requests.in_memory,
            threads,
            on_fault,
        )
        searcher = Searcher(self._archive, self._settings, threads, regions, threshold)
        size = int(np.clip(_BATCH_CELLS // self._archive.lengths.sum(), 1, _LARGEST_BATCH))
        with self._advising_repair(), single_threaded_blas():
            self._check_weights()
            coarse = None if exhaustive or top == "all" else self._coarse_stream
            batches = [encoder.encode(wanted[k : k + size]) for k in range(0, len(wanted), size)]
            if not (searched := [query for batch in batches for query, _ in batch]):
                raise InputError("there is no query that can be searched for")
            encoded = [[own for _, own in batch] for batch in batches]
            marked = (pair for own in encoded for pair in judged_by_marks(searcher, own, coarse))
            searcher = dataclasses.replace(searcher, refit=Refit.of([*judged, *marked]))
            tables = []
            for batch in batches:
                hits = searcher.find([searcher.prepare(own) for _, own in batch], top, coarse)
                tables.append(searcher.report(hits, [query.name for query, _ in batch], top))
        table = with_marks(pl.concat(tables, how="diagonal"), searched, self._archive)
        return Results(
            table.select(name for name in Hit._fields if name in table),
            searched,
            self.recordings,
            self.check_unchanged,
            [*files_in(queries), *options.files()],
            table.get_column("log_odds", default=None),
            tabulates_copies=isinstance(top, int),
        )

    def stamp(self, name: str) -> Stamp:
        """The size and date that a recording's file had when it was indexed."""
        number = self.recordings.number(name)
        return Stamp(*(self.recordings.column(field)[number] for field in Stamp._fields))

    def digest(self, name: str) -> str:
        """The SHA-256 of a recording's file, by which it is known wherever it goes."""
        if known := self.recordings.column("digest")[self.recordings.number(name)]:
            return known
        self.check_unchanged(name)  # In format 1, the workflow's indexes have no digests.
        return digest_of(self.recordings[name].path)

    def check_unchanged(self, name: str) -> None:
        """Raise InputError if a recording's file is there, and is not what was indexed."""
        path, then = self.recordings[name].path, self.stamp(name)
        if not os.access(path, os.R_OK) or (now := Stamp.of(path)) == then:
            return
        known = self.recordings.column("digest")[self.recordings.number(name)]
        if now.size != then.size or not known or _current_digest(path, now) != known:
            raise InputError(f"{path}: has changed since it was indexed. Run `qbe index` again")

    @cached_property
    def _coarse_stream(self) -> CoarseStream | None:
        catalog, threads = self._state.catalog, available_cores()
        return coarse_stream(self._folder, catalog, self._settings, self._archive, threads)

    def _check_weights(self) -> None:
        """Not done on opening, since it may read all of them."""
        if not self._weights_are_checked:
            self._recipe.check_weights(self._pipeline.graph)
            self._weights_are_checked = True

    @contextmanager
    def _advising_repair(self) -> Iterator[None]:
        try:
            yield
        except DamageError as error:
            config = ["--config", str(self._config)] if self._config else []
            command = shlex.join(["qbe", "index", str(self.root), str(self.path), *config])
            raise InputError(f"{error}. `{command}` repairs it") from None


@lru_cache(1024)
def _current_digest(path: str, stamp: Stamp) -> str:
    """A copied file has a new date and the same contents. It is read once for each date."""
    return digest_of(path)


def _finished_state(folder: Path) -> State:
    if not is_index(folder):
        cause = "its files are not qbe's" if (folder / CATALOG).exists() else f"it has no {CATALOG}"
        raise InputError(f"{folder}: not an index: {cause}")
    state = load_state(folder)
    if not state or not state.complete:
        raise InputError(f"{folder}: indexing has not finished. Run `qbe index` again")
    return state


def _path(given: Spec | None) -> Path | None:
    return None if given is None else Path(given)
