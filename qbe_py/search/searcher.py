"""The one search, which the workflow, the commands and the API all call."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from qbe_py.search.archive import Archive
from qbe_py.search.candidates import search_candidates
from qbe_py.search.coarse import CoarseStream
from qbe_py.search.edges import split_overlaps, widen
from qbe_py.search.expansion import SecondPass, expand
from qbe_py.search.feedback import Pool, combine_scores, fuse_feedback, relevance_examples
from qbe_py.search.hits import Hits
from qbe_py.search.listing import Listing, Top, listed, most_listed
from qbe_py.search.marks import with_copies_as_sources
from qbe_py.search.places import Places
from qbe_py.search.preparation import EncodedQuery, prepare
from qbe_py.search.probability import Refit
from qbe_py.search.probe import Probe
from qbe_py.search.rating import Rater
from qbe_py.search.rescorer import rescored
from qbe_py.search.scanning import at_a_source, scan
from qbe_py.search.system import System

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True)
class Searcher:
    """The steps of a search, in order. The workflow runs each of them as jobs of its own."""

    archive: Archive
    system: System
    threads: int = 1
    regions: Places | None = None
    """The whole recordings that are searched. None is all of them."""
    yes_from: float | None = None
    """The probability from which hits are YES, whatever the system says."""
    refit: Refit | None = None

    @cached_property
    def rater(self) -> Rater:
        frames = (self.archive if self.regions is None else self.regions).lengths.sum()
        return Rater(self.system, frames / self.archive.rate, self.yes_from, self.refit or Refit())

    def prepare(self, query: EncodedQuery) -> Probe:
        """Make one query ready to be searched for."""
        return prepare(self.archive, query, self.system)._replace(regions=self.regions)

    def scan(self, probes: Sequence[Probe], best: int | None = None) -> Hits:
        """The first pass: every hit in the probes' regions, or each query's `best`."""
        return scan(self.archive, probes, self.system.first_pass(), self.threads, best)

    def rescore(self, probes: Sequence[Probe], hits: Hits, others: Sequence[Pool] = ()) -> Hits:
        """The steps after the first pass. Feedback also takes examples from the `others`."""
        if not probes:
            return hits
        if any(probe.sources for probe in probes):
            probes = with_copies_as_sources(self.archive, probes, hits)
            hits = hits[~at_a_source(hits, probes)]
        second = self.second_pass(probes, hits, others)
        if not self.system.rescorer:
            return second.hits
        return rescored(self.archive, self.system, probes, hits, second)

    def second_pass(
        self, probes: Sequence[Probe], hits: Hits, others: Sequence[Pool] = ()
    ) -> SecondPass:
        """Search again, or score the first pass's hits again, if the system does either."""
        archive, system, threads = self.archive, self.system, self.threads
        if system.expansion:
            return expand(archive, probes, hits, system, threads)
        if system.combination == "score":
            hits = combine_scores(archive, [p.template for p in probes], hits, system, threads)
            others = ()  # Their scores are the first tokenizer's alone.
        if system.feedback:
            pools = [Pool(archive, hits), *others]
            examples = relevance_examples(pools, len(probes), system.feedback)
            hits = fuse_feedback(archive, examples, hits, system, threads)
        return SecondPass(probes, hits, np.zeros(len(hits), bool))

    def find(self, probes: Sequence[Probe], top: Top, coarse: CoarseStream | None = None) -> Hits:
        """All passes. With a coarse stream they run only where the `top` hits are likely to be."""

        def passes(own: Sequence[Probe]) -> Hits:
            return self.rescore(own, self.scan(own))

        def count_reported(hits: Hits) -> int:
            return most_listed(hits, self.rater.rate(hits).decisions, top)

        if coarse is None or top == "all":
            return passes(probes)
        return search_candidates(coarse, probes, passes, count_reported, self.threads)

    def report(
        self, hits: Hits, queries: Sequence[str], top: Top = "all", fold_copies: bool = True
    ) -> "pl.DataFrame":
        """The `top` hits of each of the named queries, with scores, names and times.

        A benchmark judges each recording by itself, so it takes all hits and folds no copies.
        """
        from qbe_py.search.table import hits_table

        archive, ratings = self.archive, self.rater.rate(hits)
        if fold_copies:
            listing = listed(archive, hits, ratings.decisions, top, bool(self.system.rescorer))
        else:
            listing = Listing.of_all(hits)
        hits = split_overlaps(widen(hits, round(self.system.crop * archive.rate)))
        return hits_table(hits, ratings, listing, queries, archive)
