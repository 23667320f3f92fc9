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

_OUTLINE_SECONDS = 2.0
_OUTLINE_PARTS = 5
_FRAMES_A_PART = 5
_LEAST_OUTLINE_LIKENESS = 0.35

_SURROUNDINGS_SECONDS = 2.0
_MOST_LAG_SECONDS = 0.24
"""How far a hit's middle may lie from the middle of the speech that it copies."""
_CHANGE_SECONDS = 0.04
_COMPARED_SECONDS = (0.5, 1.0, 2.0, 3.0)
_LEAST_AGREEMENT = (0.85, 0.75, 0.62, 0.52)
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


def distinct(archive: Archive, hits: Hits, count: int, known: Sequence[Place] = ()) -> Distinct:
    """Go down one query's hits until `count` of them are copies of nothing before."""
    most = min(len(hits), MOST_EXAMINED)
    # One more than is wanted, so that the last is followed by its copies.
    examined = min(most, count + 1)
    while True:
        best = least(hits.cost, examined)
        places = Places.concatenate([Places.of(known), hits[best]])
        original = _originals(archive, places, len(known)) - len(known)
        firsts = np.flatnonzero(original == np.arange(examined))
        if len(firsts) > count or examined == most:
            break
        examined = min(most, 2 + examined * (count + 2) // max(1, len(firsts)))
    firsts = firsts[:count]
    copies = np.flatnonzero(np.isin(original, firsts) & (original != np.arange(examined)))
    positions = np.searchsorted(firsts, original[copies])
    return Distinct(best[firsts], best[copies], positions, best[original < 0])


def same_speech(archive: Archive, place: Place, other: Place) -> bool:
    """Whether two places are copies of one stretch of speech."""
    most_lag = round(_MOST_LAG_SECONDS * archive.rate)
    apart = abs(place.start + place.end - other.start - other.end) / 2
    if place.recording == other.recording and apart <= 2 * most_lag:
        return False  # At some lag they are the very same frames.
    ours, theirs = _in_step(archive, place, other, most_lag)
    if len(ours) < 3:
        return False
    width = min(len(ours) - 2, round(_COMPARED_SECONDS[-1] * archive.rate))
    # A copy's frames may fall halfway between the original's.
    readings = (theirs[1:-1], unit(theirs[1:-1] + theirs[:-2]), unit(theirs[1:-1] + theirs[2:]))
    agreement = max(
        np.convolve(np.einsum("ij,ij->i", ours[1:-1], reading), np.ones(width), "valid").max()
        for reading in readings
    )
    least = np.interp(width / archive.rate, _COMPARED_SECONDS, _LEAST_AGREEMENT)
    return bool(agreement / width >= least)


def _originals(archive: Archive, places: Places, first: int) -> Ints:
    """For each place from the `first` on, the number of the earliest that has the same speech."""
    original = np.arange(len(places))
    if len(places) > max(1, first):
        likeness = np.tril(_outline_likeness(archive, places), -1)
        listed = list(places)
        for number in first + np.flatnonzero(likeness[first:].max(1) > _LEAST_OUTLINE_LIKENESS):
            nearest = likeness[number].argmax()
            if same_speech(archive, listed[number], listed[nearest]):
                original[number] = original[nearest]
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


def _in_step(archive: Archive, place: Place, other: Place, most_lag: int) -> tuple[Floats, Floats]:
    """The changes around two places, paired at the lag where they agree most."""
    (ours, our_lead), (theirs, their_lead) = _changes(archive, place), _changes(archive, other)
    cosines = ours @ theirs.T
    lags = range(their_lead - our_lead - most_lag, their_lead - our_lead + most_lag + 1)
    lag = max(lags, key=cosines.trace)
    ours, theirs = ours[max(0, -lag) :], theirs[max(0, lag) :]
    return ours[: len(theirs)], theirs[: len(ours)]


def _changes(archive: Archive, place: Place) -> tuple[Floats, int]:
    """The directions in which frames change around a place's middle, and how many precede it.

    Frames themselves would also agree for the voice and the room. Digital silence has no change.
    """
    middle = _middles(Places.of([place]))
    around = Surroundings.read(archive, middle, round(_SURROUNDINGS_SECONDS * archive.rate))
    frames = around.frames.dense()
    step = max(1, round(_CHANGE_SECONDS * archive.rate))
    changes = unit(frames[step:] - frames[:-step]) * ~around.silent[step:, None]
    return changes, int(middle.start[0] - around.around.start[0])


def _middles(places: Places) -> Places:
    middle = (places.start + places.end) // 2
    return Places(places.recording, middle, middle + 1)
