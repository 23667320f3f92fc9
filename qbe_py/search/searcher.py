"""The one search, which the workflow, the commands and the API all call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from qbe_py.search.archive import Archive
from qbe_py.search.candidates import search_candidates
from qbe_py.search.coarse import CoarseStream
from qbe_py.search.copies import with_copies_as_sources
from qbe_py.search.edges import split_overlaps, widen
from qbe_py.search.expansion import expand
from qbe_py.search.feedback import Pool, combine_scores, fuse_feedback, relevance_examples
from qbe_py.search.hits import Hits
from qbe_py.search.normalisation import final_scores
from qbe_py.search.places import Places
from qbe_py.search.preparation import EncodedQuery, prepare
from qbe_py.search.probe import Probe
from qbe_py.search.scanning import at_a_source, scan
from qbe_py.search.system import System

if TYPE_CHECKING:
    import polars as pl

Top = int | Literal["all"] | None
"""Hits for each query. None is the best `DEFAULT_TOP`, and any more that are marked YES."""
DEFAULT_TOP = 10


@dataclass(frozen=True)
class Searcher:
    """The steps of a search, in order. The workflow runs each of them as jobs of its own."""

    archive: Archive
    system: System
    threads: int = 1

    def prepare(self, query: EncodedQuery, regions: Places | None = None) -> Probe:
        """Make one query ready to be searched for in `regions`, or else everywhere."""
        return prepare(self.archive, query, self.system)._replace(regions=regions)

    def scan(self, probes: Sequence[Probe], best: int | None = None) -> Hits:
        """The first pass: every hit in the probes' regions, or each query's `best`."""
        return scan(self.archive, probes, self.system.first_pass(), self.threads, best)

    def rescore(self, probes: Sequence[Probe], hits: Hits, others: Sequence[Pool] = ()) -> Hits:
        """The steps after the first pass. Feedback also takes examples from the `others`."""
        archive, system, threads = self.archive, self.system, self.threads
        if not probes:
            return hits
        if any(probe.sources for probe in probes):
            probes = with_copies_as_sources(archive, probes, hits)
            hits = hits[~at_a_source(hits, probes)]
        if system.expansion:
            return expand(archive, probes, hits, system, threads)
        if system.combination == "score":
            hits = combine_scores(archive, [p.template for p in probes], hits, system, threads)
            others = ()  # Their scores are the first tokenizer's alone.
        if system.feedback:
            pools = [Pool(archive, hits), *others]
            examples = relevance_examples(pools, len(probes), system.feedback)
            hits = fuse_feedback(archive, examples, hits, system, threads)
        return hits

    def find(self, probes: Sequence[Probe], top: Top, coarse: CoarseStream | None = None) -> Hits:
        """All passes. With a coarse stream they run only where the `top` hits are likely to be."""

        def passes(own: Sequence[Probe]) -> Hits:
            return self.rescore(own, self.scan(own))

        def count_reported(hits: Hits) -> int:
            return len(self.report(hits, [""], top))

        if coarse is None or top == "all":
            return passes(probes)
        return search_candidates(coarse, probes, passes, count_reported, self.threads)

    def report(self, hits: Hits, queries: Sequence[str], top: Top = "all") -> "pl.DataFrame":
        """The `top` hits of each of the named queries, with scores, names and times."""
        from qbe_py.search.table import hits_table

        system = self.system
        hits = split_overlaps(widen(hits, round(system.crop * self.archive.rate)))
        scores = final_scores(hits, system)
        if top != "all":
            rows = hits.best_rows(top or DEFAULT_TOP)
            if top is None and system.threshold is not None:
                rows = np.union1d(rows, np.flatnonzero(scores >= system.threshold))
            hits, scores = hits[rows], scores[rows]
        return hits_table(hits, scores, queries, self.archive, system.threshold)
