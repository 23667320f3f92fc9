"""Telling a word that is said again from the next word of a phrase.

Utterances are compared by the network that ships with qbe, whatever system searches, so that one
set of thresholds holds and a wordlist can be split with no index.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations, pairwise

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.audio.clip import Clip
from qbe_py.matching import kernel
from qbe_py.matching.frames import Frames
from qbe_py.tokenizers.base import Encoder
from qbe_py.tokenizers.excerpt import Excerpt
from qbe_py.tokenizers.student import Student

SAME = 0.42
"""In LibriSpeech, 99% of a speaker's pairs of one word are nearer, and 1% of other pairs."""
PERHAPS_SAME = 0.6
_AS_GOOD = 0.12
_LONGEST_RATIO = 2.5
_SHORTEST_TAKE_SECONDS = 0.15
_MOST_UTTERANCES = 16


def embed(samples: Floats, rate: int) -> Frames:
    """An utterance as `distance` takes it."""
    seconds, streams = len(samples) / rate, dict[str, Floats]()
    excerpt = Excerpt(Clip("", ""), 0, seconds, lambda: (samples, rate), streams.__getitem__, True)
    return Frames.pack(_student()(excerpt))


def distance(one: Frames, other: Frames) -> float:
    """The mean cosine distance along the best alignment, or 1 if their lengths are far apart."""
    shorter, longer = sorted((len(one), len(other)))
    if longer > _LONGEST_RATIO * shorter:
        return 1.0
    spans = kernel.spans_of([len(one)]), kernel.spans_of([len(other)])
    [hit] = kernel.search([kernel.Stream(one, other, "cosine")], *spans, kernel.Whole())
    return float(hit["cost"])


def group_takes(samples: Floats, rate: int, utterances: Sequence[slice]) -> list[Sequence[slice]]:
    """The utterances of each time that a query is said. A phrase said once is one take."""
    if not 1 < len(utterances) <= _MOST_UTTERANCES:
        return [utterances]
    frames = [embed(samples[utterance], rate) for utterance in utterances]
    ways = []
    for cuts in _ways_to_cut(utterances):
        takes = [slice(*pair) for pair in pairwise([0, *cuts, len(utterances)])]
        shortest = min(utterances[take][-1].stop - utterances[take][0].start for take in takes)
        if shortest >= _SHORTEST_TAKE_SECONDS * rate:
            spread = _spread([Frames.concatenate(frames[take]) for take in takes])
            ways.append((spread, [utterances[take] for take in takes]))
    # Four takes of a word would pass for two of a phrase, so of equally good ways the first wins.
    limit = min([SAME, *(spread + _AS_GOOD for spread, _ in ways)])
    return next((takes for spread, takes in ways if spread < limit), [utterances])


def _ways_to_cut(utterances: Sequence[slice]) -> Iterator[list[int]]:
    """Where takes may begin, the most takes first: after the longest pauses, or at equal steps."""
    count = len(utterances)
    pauses = [after.start - before.stop for before, after in pairwise(utterances)]
    longest_first = np.argsort(pauses)[::-1] + 1
    for takes in range(count, 1, -1):
        by_pause = sorted(longest_first[: takes - 1].tolist())
        yield by_pause
        by_step = list(range(count // takes, count, count // takes))
        if count % takes == 0 and by_step != by_pause:
            yield by_step


def _spread(takes: Sequence[Frames]) -> float:
    """The takes' mean distance from the most central of them, or 1 if any is far from that."""
    distances = np.zeros((len(takes), len(takes)))
    for one, other in combinations(range(len(takes)), 2):
        distances[one, other] = distances[other, one] = distance(takes[one], takes[other])
    central = distances[distances.sum(axis=1).argmin()]
    return central.sum() / (len(takes) - 1) if central.max() < PERHAPS_SAME else 1.0


@cache
def _student() -> Encoder:
    student = Student()
    return student.encoder(student.fit([], threads=1))
