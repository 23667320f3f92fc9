"""Feedback that searches again.

A query's best hits are the word as the archive's own speakers and microphones give it, in running
speech. Their average is a better query than the one that found them.
"""

from collections.abc import Sequence

import numpy as np

from qbe_py.search.archive import Archive
from qbe_py.search.detection import Probe, detect
from qbe_py.search.hits import best, by_query
from qbe_py.search.kernel import Hits
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher


def expand(
    archive: Archive, probes: Sequence[Probe], hits: Hits, system: System, every: bool, threads: int
) -> Hits:
    assert system.expansion
    settings, matcher, expanded = system.expansion, Matcher(archive, system), []
    for probe, own in zip(probes, by_query(hits, len(probes)), strict=True):
        if len(top := best(own, settings.examples)):
            deviations = (top["cost"] - top["cost"][0]) / (own["cost"].std() or 1)
            weights = np.exp(-deviations / settings.temperature)
            examples = [archive.region(*place) for _, *place, _ in top.tolist()]
            template = matcher.average(
                probe.template,
                [probe.template, *examples],
                np.r_[settings.query_weight, weights / weights.sum()],
            )
            probe = probe._replace(template=template)
        expanded.append(probe)
    return detect(archive, expanded, system, every, threads)
