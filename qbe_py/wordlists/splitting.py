"""Cutting a wordlist at its pauses, and grouping each word's repetitions."""

import logging
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import soxr
from msgspec.structs import replace

from qbe_py.arrays import Bools, Floats
from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.decode import blocks
from qbe_py.audio.endpoints import find_utterances
from qbe_py.corpora.examples import span_of
from qbe_py.encoding.repetitions import PERHAPS_SAME, SAME, distance, embed, group_takes
from qbe_py.encoding.windows import duration_of
from qbe_py.errors import InputError

log = logging.getLogger(__name__)

LONGEST_HOURS = 3
_RATE = 16000
_LEAST_PAUSE_SECONDS = (0.18, 0.6)
"""The bounds of the pause that parts two takes. Between them, it is half of the usual pause."""
_DOUBTFUL = (0.35, 0.52)
"""The newness of a take that may be a repetition or a new word."""
_SHORTEST_LIST_SECONDS = 3.0
_JUDGED_SECONDS = 120
_LEAST_TAKES = 4
"""Fewer than this may be the words of a phrase."""
_LIST_PAUSE_SECONDS = 0.45
_LIST_TAKE_SECONDS = 2.5
"""In a wordlist the usual pause is longer, and the usual take shorter. Talk is otherwise."""


class _Takes(NamedTuple):
    """Each time that a word is said."""

    clips: list[Clip]
    pauses: Floats
    """The seconds between each take and the next."""
    distances: Floats
    """How unlike the next each one is."""


def split_wordlist(clip: Clip, words: Sequence[str] | None = None) -> list[Query]:
    """One query an entry, with its repetitions as examples.

    Entries are named by `words`, in order, or else by number and time. Raises InputError if the
    recording does not have as many entries as there are words.
    """
    samples = _read(clip)
    takes = _takes(clip, samples, find_utterances(samples, _RATE))
    return _named(takes, words, clip) if words else _numbered(takes)


def sounds_like_wordlist(clip: Clip) -> bool:
    """Whether a recording begins with several different words, each between pauses."""
    duration = duration_of(clip)
    if duration < _SHORTEST_LIST_SECONDS:
        return False
    beginning = replace(clip, end=clip.start + min(duration, _JUDGED_SECONDS))
    samples = _read(beginning)
    utterances = find_utterances(samples, _RATE)
    spans = _spans_of_takes(samples, utterances)
    pauses = [after.start - before.stop for before, after in pairwise(spans)]
    return bool(
        len(spans) >= _LEAST_TAKES
        and np.median(pauses) >= _LIST_PAUSE_SECONDS * _RATE
        and np.median([span.stop - span.start for span in spans]) <= _LIST_TAKE_SECONDS * _RATE
        and len(group_takes(samples, _RATE, utterances)) == 1
        and len(_numbered(_takes(clip, samples, utterances))) > 1
    )


def _read(clip: Clip) -> Floats:
    if (hours := duration_of(clip) / 3600) > LONGEST_HOURS:
        raise InputError(
            f"{clip.path}: lasts {hours:.1f} hours, and the most for a wordlist is {LONGEST_HOURS}"
        )
    # The joins between blocks are too brief to matter to finding pauses.
    return np.concatenate([soxr.resample(piece, rate, _RATE) for piece, rate in blocks(clip)])


def _spans_of_takes(samples: Floats, utterances: Sequence[slice]) -> list[slice]:
    """Utterances that only a short pause parts are one phrase, unless they repeat each other."""
    pauses = np.array([after.start - before.stop for before, after in pairwise(utterances)])
    least = np.clip(np.median(pauses) / _RATE / 2, *_LEAST_PAUSE_SECONDS) if len(pauses) else 0
    return [
        slice(take[0].start, take[-1].stop)
        for run in _runs(pauses >= least * _RATE)
        for take in group_takes(samples, _RATE, utterances[run])
    ]


def _takes(clip: Clip, samples: Floats, utterances: Sequence[slice]) -> _Takes:
    if np.ptp(samples) == 0:
        raise InputError(f"{clip.path}: the wordlist is silent")
    spans = _spans_of_takes(samples, utterances)
    times = clip.start + np.array([(span.start, span.stop) for span in spans]) / _RATE
    frames = (embed(samples[span], _RATE) for span in spans)
    return _Takes(
        [span_of(clip, start, end) for start, end in times.round(3).tolist()],
        times[1:, 0] - times[:-1, 1],
        np.array([distance(one, other) for one, other in pairwise(frames)]),
    )


def _newness(takes: _Takes) -> Floats:
    """For each take but the first, a number that is over SAME if it starts a new entry.

    Speakers pause longer before a new word than before a repetition, which helps to part words
    that sound nearly alike.
    """
    repeats = takes.pauses[takes.distances < SAME]
    if not len(repeats):
        return takes.distances
    return takes.distances + 0.15 * np.log2(takes.pauses / np.median(repeats)).clip(-0.5, 1.5)


def _numbered(takes: _Takes) -> list[Query]:
    entries = [tuple(takes.clips[run]) for run in _runs(_newness(takes) > SAME)]
    return [
        Query(f"{number:03} at {_clock(clips[0].start)}", clips)
        for number, clips in enumerate(entries, 1)
    ]


def _named(takes: _Takes, words: Sequence[str], clip: Clip) -> list[Query]:
    newness = _newness(takes)
    heard, starts = newness > SAME, _entry_starts(newness, len(words))
    if starts is None:
        raise InputError(
            f"{clip.path}: has {1 + heard.sum()} entries in {len(takes.clips)} takes, and the list "
            f"has {len(words)} words, so names would go to the wrong ones. Run `qbe split` without "
            "--words, name the intervals in Praat or ELAN, and search with that file"
        )
    if len(doubtful := np.flatnonzero(starts != heard) + 1):
        times = ", ".join(_clock(takes.clips[take].start) for take in doubtful[:10])
        log.warning(f"{clip.path}: the list's length decided what is a repetition at {times}")
    examples: dict[str, list[Clip]] = {}
    for word, run in zip(words, _runs(starts), strict=True):
        examples.setdefault(word, []).extend(takes.clips[run])
    return [Query(word, tuple(clips)) for word, clips in examples.items()]


def _entry_starts(newness: Floats, entries: int) -> Bools | None:
    """Which takes after the first start an entry, or None if there cannot be so many entries.

    The count settles doubtful repetitions. Where each word can have been said equally often, it
    also parts words that sound alike, as the minimal pairs of a list do.
    """
    repeats, surplus = divmod(len(newness) + 1, entries)
    if not repeats:
        return None
    newest = np.zeros(len(newness), bool)
    newest[np.argsort(-newness, kind="stable")[: entries - 1]] = True
    least_new, most_same = _DOUBTFUL
    if (newness[newest] > least_new).all() and (newness[~newest] < most_same).all():
        return newest
    regular = np.arange(1, len(newness) + 1) % repeats == 0
    mostly_new = 3 * (newness[regular] > SAME).sum() >= 2 * regular.sum()
    fits = not surplus and mostly_new and (newness[~regular] < PERHAPS_SAME).all()
    return regular if fits else None


def _runs(breaks: Bools) -> list[slice]:
    """The runs of items, given for each item but the last whether one ends with it."""
    edges = [0, *(np.flatnonzero(breaks) + 1).tolist(), len(breaks) + 1]
    return [slice(*pair) for pair in pairwise(edges)]


def _clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes}:{tenths / 10:04.1f}"
