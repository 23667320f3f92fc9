"""Searches whose hits are labelled, in many versions of one archive."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import msgspec
import numpy as np

from qbe_py import Index
from qbe_py.arrays import Bools, Ints
from qbe_py.audio.clip import Clip
from qbe_py.index.queries import QueryEncoder
from qbe_py.search.edges import widen
from qbe_py.search.evidence import Evidence
from qbe_py.search.hits import Hits, least
from qbe_py.search.preparation import EncodedExample
from qbe_py.search.probe import Probe
from qbe_py.search.rescorer import Case, cases
from qbe_py.search.searcher import Searcher
from qbe_py.spelling.options import SpellingOptions
from tools.rescorer.terms import Term

_KEPT_HITS = 400
_SLACK_SECONDS = 0.3
"""How far a right hit's middle may lie outside its word, whose times are rough."""
_SMALL_MINUTES = 5
_DENSE_TERMS = 25
_DENSE_OTHERS = (4, 20)
"""Recordings without the term, for each one with it."""
_MARKS = (1, 2, 3, 5, 5, 5, 10)


class Trial(NamedTuple):
    """One search's best hits, the shortlist first."""

    version: str
    kind: str
    broad: Evidence
    close: Evidence
    shortlist: int
    right: Bools
    recording: Ints
    relevant: Ints
    """The recordings that hold the term."""
    recordings: int
    seconds: float


class Trials:
    """Searches an index for terms, each time with some recordings hidden from each term."""

    def __init__(self, index: Index, terms: Sequence[Term], voice: str, threads: int) -> None:
        self._archive = archive = index._archive
        system = msgspec.structs.replace(index._settings, rescorer=None)
        self._searcher, self._terms = Searcher(archive, system, threads), terms
        in_memory = {term.example.clip: term.example for term in terms if term.example}
        options = SpellingOptions(language=voice)
        encoder = QueryEncoder(archive, system, index._pipeline, options, in_memory, threads, None)
        self._queries = [own for _, own in encoder.encode([term.query for term in terms])]
        self._holds = np.zeros((len(terms), len(archive.recordings)), bool)
        self._allowed = np.ones_like(self._holds)
        for number, term in enumerate(terms):
            holding = [archive.recordings.number(word.recording) for word in term.occurrences]
            self._holds[number, holding] = True
            if term.cut_from in archive.recordings:
                self._allowed[number, archive.recordings.number(str(term.cut_from))] = False

    def run(self) -> list[Trial]:
        rng, every = np.random.default_rng(0), np.arange(len(self._terms))
        holds, durations = self._holds, self._archive.recordings.durations
        probes = [self._searcher.prepare(query) for query in self._queries]
        first = self._searcher.scan(probes).by_query(len(probes))

        def version(name: str, numbers: Ints, visible: Bools) -> Iterator[tuple[Trial, Hits]]:
            hits = _as_one_search([first[k] for k in numbers])
            return self._search(name, numbers, [probes[k] for k in numbers], hits, visible)

        whole = list(version("whole", every, np.ones_like(holds)))
        order, few = rng.permutation(len(durations)), np.zeros(len(durations), bool)
        few[order] = np.cumsum(durations[order]) < 60 * _SMALL_MINUTES
        frequent = np.argsort(-holds.sum(axis=1), kind="stable")[:_DENSE_TERMS]
        others = holds.mean(axis=1) * rng.uniform(*_DENSE_OTHERS, len(holds))
        searches = [
            *whole,
            *version("absent", every[::4], ~holds),
            *version("small", every[1::2], np.broadcast_to(few, holds.shape)),
            *version("dense", frequent, holds | (rng.random(holds.shape) < others[:, None])),
            *self._marked(whole, every[::2], rng),
        ]
        return [trial for trial, _ in searches]

    def _marked(
        self, whole: Sequence[tuple[Trial, Hits]], numbers: Ints, rng: np.random.Generator
    ) -> Iterator[tuple[Trial, Hits]]:
        """Search again with some of the best hits marked, in the recordings that have no mark."""
        archive, probes, visible = self._archive, [], np.ones_like(self._holds)
        edge = round(self._searcher.system.crop * archive.rate)
        for number in numbers:
            trial, hits = whole[number]
            rows = least(hits.cost, rng.choice(_MARKS))
            marks = {True: list[EncodedExample](), False: list[EncodedExample]()}
            for place, is_right in zip(widen(hits[rows], edge), trial.right[rows], strict=True):
                inside = place._replace(end=min(place.end, archive.lengths[place.recording]))
                marks[is_right].append(EncodedExample(Clip("", ""), archive.frames_at(inside)))
            query = self._queries[number]._replace(right=marks[True], wrong=marks[False])
            probes.append(self._searcher.prepare(query))
            visible[number, hits.recording[rows]] = False
        return self._search("marked", numbers, probes, self._searcher.scan(probes), visible)

    def _search(
        self, version: str, numbers: Ints, probes: Sequence[Probe], first: Hits, visible: Bools
    ) -> Iterator[tuple[Trial, Hits]]:
        """The trials of the numbered terms, and their hits. `visible` is (terms, recordings)."""
        visible = (visible & self._allowed)[numbers]
        regions = self._archive.whole(np.flatnonzero(visible.any(axis=0)))
        probes = [probe._replace(regions=regions) for probe in probes]
        first = first[visible[first.query, first.recording]]
        second = self._searcher.second_pass(probes, first)
        seen = visible[second.hits.query, second.hits.recording]
        second = second._replace(hits=second.hits[seen], is_example=second.is_example[seen])
        hits_by_term = second.hits.by_query(len(probes))
        told = cases(self._archive, self._searcher.system, probes, first, second)
        for number, own, hits, case in zip(numbers, visible, hits_by_term, told, strict=True):
            assert case
            yield self._trial(version, number, own, hits, case)

    def _trial(
        self, version: str, number: int, visible: Bools, hits: Hits, case: Case
    ) -> tuple[Trial, Hits]:
        best, shortlist = least(hits.cost, _KEPT_HITS), case.shortlist
        rows = np.r_[shortlist.rows, best[~np.isin(best, np.r_[shortlist.rows, shortlist.copies])]]
        trial = Trial(
            version,
            self._terms[number].kind,
            {k: v[rows] if isinstance(v, np.ndarray) else v for k, v in case.broad.items()},
            case.close,
            len(shortlist.rows),
            self._are_right(hits[rows], self._terms[number]),
            hits.recording[rows],
            np.flatnonzero(self._holds[number] & visible),
            int(visible.sum()),
            float(self._archive.recordings.durations[visible].sum()),
        )
        return trial, hits[rows]

    def _are_right(self, hits: Hits, term: Term) -> Bools:
        """Each occurrence makes one hit right: the best that lies on it."""
        middles = (hits.start + hits.end) / 2 / self._archive.rate
        right = np.zeros(len(hits), bool)
        for recording, start, end in term.occurrences:
            near = np.abs(middles - (start + end) / 2) < (end - start) / 2 + _SLACK_SECONDS
            rows = np.flatnonzero(
                near & ~right & (hits.recording == self._archive.recordings.number(recording))
            )
            right[rows[least(hits.cost[rows], 1)]] = True
        return right


def _as_one_search(hits_by_query: Sequence[Hits]) -> Hits:
    """The hits of some queries, with those queries numbered anew."""
    return Hits.joined([replace(h, query=np.full(len(h), k)) for k, h in enumerate(hits_by_query)])
