"""What a query learns from the hits that the user has marked."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.search.archive import Archive
from qbe_py.search.copies import distinct
from qbe_py.search.hits import Hits
from qbe_py.search.probe import Probe
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher, Template, blend

_WRONG_WEIGHT = 0.25
"""A query loses this share of the mean of the hits that are marked wrong."""
_MOST_MARKS = 40
"""Of each kind, in a query's average. More would hardly move it."""
_COPIES_SOUGHT_AMONG = 10

Mark = TypeVar("Mark")


class Counterweight(NamedTuple):
    parts: list[Mapping[str, Floats]]
    weights: Floats
    """Negative, for a blend whose other weights sum to 1."""


def thinned(marks: Sequence[Mark]) -> list[Mark]:
    """As many of the marks as a query is to learn from, spread evenly through them."""
    numbers = np.linspace(0, len(marks) - 1, min(len(marks), _MOST_MARKS)).round().astype(int)
    return [marks[number] for number in numbers]


def counterweight(
    archive: Archive, wrong: Sequence[Template], axis: Template, system: System
) -> Counterweight:
    """The wrong hits as parts of a blend. There are none for posteriors, which have no negative."""
    if not wrong or any(m.distance not in ("cosine", "penalty") for m in archive.metrics.values()):
        return Counterweight([], np.empty(0))
    matcher = Matcher(archive, system)
    parts = [matcher.warped(template, axis) for template in wrong]
    return Counterweight(list(parts), np.full(len(wrong), -_WRONG_WEIGHT / len(wrong)))


def turned_from(
    archive: Archive, template: Template, wrong: Sequence[Template], system: System
) -> Template:
    """The template, moved away from the hits that are marked wrong."""
    parts, weights = counterweight(archive, wrong, template, system)
    if not parts:
        return template
    own = Matcher(archive, system).warped(template, template)
    return blend([own, *parts], np.r_[1, weights], template)


def with_copies_as_sources(archive: Archive, probes: Sequence[Probe], hits: Hits) -> list[Probe]:
    """The probes, each with the hits that only copy an example or a mark as further sources."""
    extended = []
    for probe, own in zip(probes, hits.by_query(len(probes)), strict=True):
        if probe.sources:
            count = _COPIES_SOUGHT_AMONG + len(probe.sources)
            copies = own[distinct(archive, own, count, probe.sources).known]
            probe = probe._replace(sources=[*probe.sources, *copies])
        extended.append(probe)
    return extended
