"""From an encoded query to the probe that the search takes."""

import logging
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.alignment.path import best_path
from qbe_py.audio.clip import Clip
from qbe_py.matching.frames import Frames
from qbe_py.matching.vectors import unit
from qbe_py.search.archive import Archive
from qbe_py.search.marks import thinned, turned_from
from qbe_py.search.places import Place
from qbe_py.search.probe import Probe
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher, Template, blend, length
from qbe_py.tokenizers.excerpt import at_rate

log = logging.getLogger(__name__)

_LEAST_LIKENESS = 0.22
"""Of a spelling's frames to those of its spoken examples. For another word's it is about 0.15."""
_STRAY_LIKENESS = 0.3
"""Frames at an example's ends that are less like its spelling belong to the neighbouring words."""
_LEAST_SPELLED_SHARE = 0.6
_MOST_CROPPED = 6
"""Each end of a query loses at most one frame in this many."""


class EncodedExample(NamedTuple):
    clip: Clip
    frames: Mapping[str, Frames]
    """Each stream's, at its own rate or at the archive's."""


class Spelled(NamedTuple):
    spelling: str
    template: Template
    weight: float
    """It counts as so many spoken examples."""
    transcribed: Sequence[Place] = ()
    """The places of the archive that the template holds, as real examples from transcripts."""


class EncodedQuery(NamedTuple):
    examples: Sequence[EncodedExample]
    spelled: Spelled | None = None
    right: Sequence[EncodedExample] = ()
    wrong: Sequence[EncodedExample] = ()


def prepare(archive: Archive, query: EncodedQuery, system: System) -> Probe:
    """Average all that a term is given by, and note which places of the archive that was from."""
    matcher, given = Matcher(archive, system), (query.examples, query.right, query.wrong)
    sources = [place for own in given for one in own for place in archive.places_of(one.clip)]
    spoken, right, wrong = (
        [cropped(one.frames, archive, system.crop) for one in own]
        for own in (query.examples, thinned(query.right), thinned(query.wrong))
    )
    if examples := [*spoken, *right]:
        template = matcher.merged(examples)
        if query.spelled:
            # The paces of a slow take share a clip, and count as one.
            count = len({one.clip for one in query.examples}) + len(right)
            template = _with_spelling(template, count, query.spelled, matcher, archive)
    else:
        assert query.spelled
        template = query.spelled.template
    template = turned_from(archive, template, wrong, system)
    return Probe(
        template,
        sources,
        is_typed=not examples,
        right_marks=len(right),
        wrong=wrong,
        transcribed=query.spelled.transcribed if query.spelled else (),
    )


def cropped(frames: Mapping[str, Frames], archive: Archive, seconds: float) -> Template:
    """All streams at the archive's rate, less so many seconds at each end."""
    count = len(frames[min(archive.rates, key=archive.rates.__getitem__)])
    edge = min(round(seconds * archive.rate), count // _MOST_CROPPED)
    kept = np.arange(edge, count - edge)
    return {
        name: own[kept if len(own) == count else at_rate(kept, archive.rate, rate, len(own))]
        for name, rate in archive.rates.items()
        for own in [frames[name]]
    }


def _with_spelling(
    spoken: Template, examples: int, spelled: Spelled, matcher: Matcher, archive: Archive
) -> Template:
    """The average of the two, unless they are different words, as a gloss and its word are."""
    cosine = [name for name, metric in archive.metrics.items() if metric.distance == "cosine"]
    word = _spelled_part(spoken, spelled.template, cosine) if cosine else spoken
    heard, read = matcher.warped(word, word), matcher.warped(spelled.template, word)
    likeness = [(unit(heard[name]) * unit(read[name])).sum(axis=1).mean() for name in cosine]
    if likeness and np.mean(likeness) < _LEAST_LIKENESS:
        log.warning(f"'{spelled.spelling}' is not spelled as it sounds, so its sound alone is used")
        return spoken
    return blend([heard, read], np.array([examples, spelled.weight]), word)


def _spelled_part(spoken: Template, typed: Template, streams: Sequence[str]) -> Template:
    """The spoken frames less those at each end that the spelling lacks, as a rough cut has."""
    similarities = [unit(typed[name].dense()) @ unit(spoken[name].dense()).T for name in streams]
    [(start, end)] = best_path([np.mean(similarities, axis=0)], _STRAY_LIKENESS).spans()
    if end - start < _LEAST_SPELLED_SHARE * length(spoken):
        return spoken
    return {name: frames[start:end] for name, frames in spoken.items()}
