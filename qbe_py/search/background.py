"""How well a query matches ordinary speech: that around its best hits.

The whole archive would not do. Hours of music, rain or another language match so badly that every
hit in speech would stand out from them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.matching import kernel
from qbe_py.search.hits import Hits
from qbe_py.search.surroundings import Surroundings
from qbe_py.search.templates import Matcher, Template

SECONDS = 2.0
"""On each side of a hit."""
_USUAL = np.linspace(0, 0.25, 20)
"""Similarities that join every background, and stand in where there is little around the hits."""
_NORMAL_DECILE = 1.28
"""Standard deviations from the middle of a normal distribution to its top tenth."""


class Background(NamedTuple):
    median: float
    spread: float
    """A standard deviation from quantiles, which a frequent word's own hits do not widen."""

    @classmethod
    def of(cls, similarities: Floats) -> "Background":
        ranked = np.sort(np.r_[similarities, _USUAL])
        median, top_tenth = ranked[len(ranked) // 2], ranked[len(ranked) * 9 // 10]
        return cls(median, max(1e-2, (top_tenth - median) / _NORMAL_DECILE))

    def z(self, similarities: Floats) -> Floats:
        return (similarities - self.median) / self.spread


def backgrounds(
    matcher: Matcher, templates: Sequence[Template], around: Surroundings, hits: Hits
) -> list[Background]:
    """Each template's, from its matches in what was read before and after the hits."""
    before = np.column_stack([around.first_rows, around.rows(hits.start[:, None])[:, 0]])
    after = np.column_stack([before[:, 1] + hits.lengths, before[:, 0] + around.around.lengths])
    frames, query_spans = matcher.joined(templates)
    spans = np.concatenate([before, after])
    spans = spans[spans[:, 1] - spans[:, 0] >= np.diff(query_spans).max()]
    if not len(spans):
        return [Background.of(np.empty(0))] * len(templates)
    streams = matcher.streams(frames, around.streams)
    peaks = kernel.search(streams, query_spans, spans, kernel.Slope(), peaks=True)
    found = Hits.from_records(kernel.suppress(peaks))
    firsts = spans[found.recording, 0] + found.start
    found = found[~around.silent[firsts + found.lengths // 2]]
    return [Background.of(1 - own.cost) for own in found.by_query(len(templates))]
