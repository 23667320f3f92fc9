"""How far the user's marks bear out the probabilities that a search gave before them."""

from collections.abc import Iterator, Sequence

from qbe_py.search.coarse import CoarseStream
from qbe_py.search.hits import Hits, least
from qbe_py.search.preparation import EncodedQuery
from qbe_py.search.searcher import Searcher

_OFFERED = 20
"""A mark further down a query's hits was found some other way, and says nothing of the odds."""


def judged_by_marks(
    searcher: Searcher, queries: Sequence[EncodedQuery], coarse: CoarseStream | None
) -> Iterator[tuple[float, bool]]:
    """The log-odds of each marked hit in a search without marks, and whether it was right."""
    marked = [own for own in queries if (own.right or own.wrong) and (own.examples or own.spelled)]
    if marked and searcher.system.rescorer:
        probes = [searcher.prepare(query._replace(right=(), wrong=())) for query in marked]
        hits = searcher.find(probes, _OFFERED, coarse)
        for query, own in zip(marked, hits.by_query(len(marked)), strict=True):
            yield from _judged(searcher, query, own)


def _judged(searcher: Searcher, query: EncodedQuery, hits: Hits) -> Iterator[tuple[float, bool]]:
    rows, log_odds = least(hits.cost, _OFFERED), searcher.rater.rate(hits).log_odds
    assert log_odds is not None
    offered = hits[rows]
    for marks, is_right in ((query.right, True), (query.wrong, False)):
        for place in (place for mark in marks for place in searcher.archive.places_of(mark.clip)):
            same = rows[2 * offered.shared_with(place) > offered.lengths]
            if len(same):
                yield float(log_odds[same[0]]), is_right
