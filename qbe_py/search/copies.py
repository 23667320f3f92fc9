"""Telling a copy of some speech from the same word said again.

A word said again differs in its timing and in what stands around it. A copy, even in another
format or inside another recording, changes frame by frame as its original does, for seconds.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.matching.vectors import unit
from qbe_py.search.archive import Archive
from qbe_py.search.hits import Hits, least
from qbe_py.search.places import Place, Places
from qbe_py.search.surroundings import Surroundings

MOST_EXAMINED = 1000
"""Hits of one query. Each is compared with every other."""
DOUBT = 0.1
"""For where missing a copy does more harm than taking a sentence said again for one."""

_OUTLINE_SECONDS = 2.0
_OUTLINE_PARTS = 5
_FRAMES_A_PART = 5
_LEAST_OUTLINE_LIKENESS = 0.42
"""Hits that are less alike are not compared frame by frame."""
_COPIES_OUTLINE_LIKENESS, _OUTLINE_WEIGHT = 0.7, 0.4
"""A likeness above or below this one counts so much towards the agreement of frames."""

_SURROUNDINGS_SECONDS = 2.0
_MOST_LAG_SECONDS = 0.24
"""How far a hit's middle may lie from the middle of the speech that it copies."""
_CHANGE_SECONDS = 0.04
_COMPARED_SECONDS = (0.5, 1.0, 2.0, 3.0)
_LEAST_AGREEMENT = (0.82, 0.72, 0.59, 0.49)
"""For each length compared. One speaker can say a word twice in step, but hardly a sentence."""


class Distinct(NamedTuple):
    """A query's best hits, sorted into originals and copies, as rows of its hits."""

    rows: Ints
    """The hits that copy no better one, best first."""
    copies: Ints
    originals: Ints
    """For each of `copies`, the position in `rows` of the hit that it copies."""
    known: Ints
    """The hits that copy a place that was known already."""


class _Changes(NamedTuple):
    """How the frames change around a place. The frames themselves would agree for a voice too."""

    directions: Floats
    """(frames, dimensions), of unit length, or 0 in digital silence."""
    lead: int
    """How many of them precede the place's middle."""


def distinct(
    archive: Archive, hits: Hits, count: int, known: Sequence[Place] = (), doubt: float = 0
) -> Distinct:
    """Go down one query's hits until `count` of them are copies of nothing before.

    With some `doubt`, hits that agree that much too little count as copies too.
    """
    most = min(len(hits), MOST_EXAMINED)
    # One more than is wanted, so that the last is followed by its copies.
    examined = min(most, count + 1)
    while True:
        best = least(hits.cost, examined)
        places = Places.concatenate([Places.of(known), hits[best]])
        original = _originals(archive, places, len(known), doubt) - len(known)
        firsts = np.flatnonzero(original == np.arange(examined))
        if len(firsts) > count or examined == most:
            break
        examined = min(most, 2 + examined * (count + 2) // max(1, len(firsts)))
    firsts = firsts[:count]
    copies = np.flatnonzero(np.isin(original, firsts) & (original != np.arange(examined)))
    positions = np.searchsorted(firsts, original[copies])
    return Distinct(best[firsts], best[copies], positions, best[original < 0])


def _originals(archive: Archive, places: Places, first: int, doubt: float) -> Ints:
    """For each place from the `first` on, the number of the earliest that has the same speech."""
    original = np.arange(len(places))
    if len(places) > max(1, first):
        likeness = np.tril(_outline_likeness(archive, places), -1)
        suspects = first + np.flatnonzero(likeness[first:].max(axis=1) > _LEAST_OUTLINE_LIKENESS)
        if len(suspects):
            pairs = np.column_stack([suspects, likeness[suspects].argmax(axis=1)])
            outlines = _OUTLINE_WEIGHT * (likeness[suspects].max(axis=1) - _COPIES_OUTLINE_LIKENESS)
            for copy, nearest in pairs[_agreements(archive, places, pairs) + outlines >= -doubt]:
                original[copy] = original[nearest]
    return original[first:]


def _outline_likeness(archive: Archive, places: Places) -> Floats:
    """(places, places): a quick and rough measure of how alike they and their surroundings are.

    An outline is the mean frame of each of a few parts. Parts outside a recording do not count.
    """
    reach = round(_OUTLINE_SECONDS / 2 * archive.rate)
    around = Surroundings.read(archive, _middles(places), reach)
    offsets = np.linspace(-reach, reach, _OUTLINE_PARTS * _FRAMES_A_PART).astype(int)
    wanted = _middles(places).start[:, None] + offsets
    frames = around.directions(wanted) * around.holds(wanted)[..., None]
    parts = unit(frames.reshape(len(places), _OUTLINE_PARTS, _FRAMES_A_PART, -1).sum(axis=2))
    has_part = np.asarray(parts.any(axis=2), np.float32)
    outlines = parts.reshape(len(places), -1)
    return outlines @ outlines.T / np.maximum(has_part @ has_part.T, 1)


def _agreements(archive: Archive, places: Places, pairs: Ints) -> Floats:
    """For each pair of numbered places, how far they agree beyond the least that copies do."""
    numbers, pairs = np.unique(pairs, return_inverse=True)
    middles, most_lag = _middles(places[numbers]), round(_MOST_LAG_SECONDS * archive.rate)
    changes, margins = _changes(archive, middles), []
    for one, other in pairs.reshape(-1, 2).tolist():
        is_beside = abs(middles.start[one] - middles.start[other]) <= 2 * most_lag
        if is_beside and middles.recording[one] == middles.recording[other]:
            margins.append(-np.inf)  # At some lag they are the very same frames.
        else:
            ours, theirs = _in_step(changes[one], changes[other], most_lag)
            margins.append(_agreement(ours, theirs, archive.rate))
    return np.array(margins)


def _changes(archive: Archive, middles: Places) -> list[_Changes]:
    around = Surroundings.read(archive, middles, round(_SURROUNDINGS_SECONDS * archive.rate))
    step = max(1, round(_CHANGE_SECONDS * archive.rate))
    frames = around.frames.dense()
    directions = unit(frames[step:] - frames[:-step])
    directions[around.silent[step:]] = 0
    leads = middles.start - around.around.start
    return [
        _Changes(directions[first : first + max(0, length - step)], lead)
        for first, length, lead in zip(around.first_rows, around.around.lengths, leads, strict=True)
    ]


def _in_step(one: _Changes, other: _Changes, most_lag: int) -> tuple[Floats, Floats]:
    """The directions around two places, paired at the lag where they agree most."""
    cosines, usual = one.directions @ other.directions.T, other.lead - one.lead
    lag = max(range(usual - most_lag, usual + most_lag + 1), key=cosines.trace)
    ours, theirs = one.directions[max(0, -lag) :], other.directions[max(0, lag) :]
    return ours[: len(theirs)], theirs[: len(ours)]


def _agreement(ours: Floats, theirs: Floats, rate: float) -> float:
    """The mean cosine of paired directions where it is highest, less the least that copies have."""
    if len(ours) < 3:
        return -np.inf
    width = min(len(ours) - 2, round(_COMPARED_SECONDS[-1] * rate))
    # A copy's frames may fall halfway between the original's.
    halfway = unit(theirs[1:] + theirs[:-1])
    best = max(
        np.convolve(np.einsum("ij,ij->i", ours[1:-1], reading), np.ones(width), "valid").max()
        for reading in (theirs[1:-1], halfway[:-1], halfway[1:])
    )
    return best / width - np.interp(width / rate, _COMPARED_SECONDS, _LEAST_AGREEMENT)


def _middles(places: Places) -> Places:
    middle = (places.start + places.end) // 2
    return Places(places.recording, middle, middle + 1)
