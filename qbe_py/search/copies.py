"""Telling a copy of some speech from the same word said again.

A word said again differs in its timing and in what stands around it. A copy, even in another
format, agrees frame by frame on both sides.
"""

from collections.abc import Sequence

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.search.archive import Archive
from qbe_py.search.hits import Hits
from qbe_py.search.places import Place
from qbe_py.search.probe import Probe

_SURROUNDINGS_SECONDS = 1.5
_MOST_LAG_SECONDS = 0.2
"""How far a hit's start may lie from the start of the speech that it copies."""
_LEAST_AGREEMENT = 0.8
_CANDIDATES = 8
"""A copy of a query's own example is among its best hits."""


def with_copies_as_sources(archive: Archive, probes: Sequence[Probe], hits: Hits) -> list[Probe]:
    """The probes, each with any of its hits that only copies one of its sources as a source too."""
    extended = []
    for probe, own in zip(probes, hits.by_query(len(probes)), strict=True):
        candidates = own.best(_CANDIDATES + len(probe.sources)) if probe.sources else ()
        copies = [
            place
            for place in candidates
            if any(same_speech(archive, place, source) for source in probe.sources)
        ]
        extended.append(probe._replace(sources=[*probe.sources, *copies]))
    return extended


def same_speech(archive: Archive, place: Place, other: Place) -> bool:
    """Whether two places are copies of one stretch of speech."""
    return agreement(archive, place, other) >= _LEAST_AGREEMENT


def agreement(archive: Archive, place: Place, other: Place) -> float:
    """The mean cosine of the frames in and around two places, at the lag where it is greatest."""
    (ours, our_lead), (theirs, their_lead) = (_surroundings(archive, p) for p in (place, other))
    cosines, most_lag = ours @ theirs.T, round(_MOST_LAG_SECONDS * archive.rate)
    offsets = their_lead - our_lead + np.arange(-most_lag, most_lag + 1)
    diagonals = [np.diagonal(cosines, offset) for offset in offsets]
    long_enough = (place.end - place.start) / 2
    return max((d.mean() for d in diagonals if len(d) > long_enough), default=0.0)


def _surroundings(archive: Archive, place: Place) -> tuple[Floats, int]:
    """Unit frames of the first stream in and around a place, and how many come before it."""
    margin = round(_SURROUNDINGS_SECONDS * archive.rate)
    start = max(0, place.start - margin)
    end = min(int(archive.lengths[place.recording]), place.end + margin)
    frames = next(iter(archive.frames_at(Place(place.recording, start, end)).values())).dense()
    norms = np.linalg.norm(frames, axis=1, keepdims=True)
    return frames / np.maximum(norms, 1e-9), place.start - start
