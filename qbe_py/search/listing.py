"""Which hits a search lists: the best of each query, and each of them once."""

from pathlib import PurePath
from typing import Literal, NamedTuple

import numpy as np

from qbe_py.arrays import Bools, Ints
from qbe_py.search.archive import Archive
from qbe_py.search.copies import distinct
from qbe_py.search.hits import Hits, least
from qbe_py.search.rescorer import SHORTLIST

Top = int | Literal["all"] | None
"""Hits for each query. None is the best `DEFAULT_TOP`, and any more that are marked YES."""
DEFAULT_TOP = 10
_LOSSLESS = {".wav", ".flac", ".aif", ".aiff", ".sph"}
_NONE = np.empty(0, np.int64)


class Listing(NamedTuple):
    """Rows of some hits."""

    shown: Ints
    rated: Ints
    """For each of `shown`, the best of it and its copies, whose score it takes."""
    copies: Ints = _NONE
    originals: Ints = _NONE
    """For each of `copies`, its position in `shown`."""

    @classmethod
    def of_all(cls, hits: Hits) -> "Listing":
        """Every hit, with each copy as a hit of its own."""
        return cls(np.arange(len(hits)), np.arange(len(hits)))


def listed(
    archive: Archive, hits: Hits, decisions: Bools | None, top: Top, rescored: bool
) -> Listing:
    """The `top` hits of each query, where a hit and its copies count as one."""
    is_yes = np.zeros(len(hits), bool) if decisions is None else decisions
    is_listed, stand_in = np.zeros(len(hits), bool), np.arange(len(hits))
    copies, copied = [_NONE], [_NONE]
    for rows in hits.rows_by_query(int(hits.query.max(initial=0)) + 1):
        own = hits[rows]
        sought = _sought(top, int(is_yes[rows].sum()))
        best = distinct(archive, own, 0 if rescored and _has_no_copy(own, sought) else sought)
        is_listed[rows] = _among_top(own, best.copies, is_yes[rows], top)
        for position in np.unique(best.originals):
            first = rows.start + best.rows[position]
            if is_listed[first]:
                same = [first, *(rows.start + best.copies[best.originals == position])]
                stand_in[first], *others = sorted(same, key=lambda k: _precedence(archive, hits, k))
                copies.append(np.array(others))
                copied.append(np.full(len(others), first))
    rated = np.flatnonzero(is_listed)
    originals = np.searchsorted(rated, np.concatenate(copied))
    return Listing(stand_in[rated], rated, np.concatenate(copies), originals)


def most_listed(hits: Hits, decisions: Bools | None, top: Top) -> int:
    """How many of one query's hits are listed, if none is a copy."""
    yes = 0 if decisions is None else int(decisions.sum())
    return len(hits) if top == "all" else min(len(hits), _sought(top, yes))


def _sought(top: Top, yes: int) -> int:
    """How many of a query's hits have their copies looked for, when so many are marked YES."""
    if top == "all":
        return max(SHORTLIST, yes)
    return top or max(DEFAULT_TOP, yes)


def _has_no_copy(rescored: Hits, count: int) -> bool:
    """Whether the best few are known to be distinct: a rescorer gives copies equal costs."""
    return count <= DEFAULT_TOP and bool(np.diff(rescored.best(count + 1).cost).all())


def _among_top(hits: Hits, copies: Ints, is_yes: Bools, top: Top) -> Bools:
    is_original = np.ones(len(hits), bool)
    is_original[copies] = False
    if top == "all":
        return is_original
    is_wanted = is_yes.copy() if top is None else np.zeros(len(hits), bool)
    is_wanted[least(np.where(is_original, hits.cost, np.inf), top or DEFAULT_TOP)] = True
    return is_wanted & is_original


def _precedence(archive: Archive, hits: Hits, row: int) -> tuple[bool, int]:
    """Of copies, the one in a lossless file is shown, as the likely master, or else the first."""
    path = archive.recordings.column("path")[hits.recording[row]]
    return PurePath(path).suffix.lower() not in _LOSSLESS, row
