"""Which of a session's recordings holds each speaker, where each wore a microphone."""

import logging
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from msgspec.structs import replace

from qbe_py.annotations.labels import fold
from qbe_py.annotations.tiers import Annotations, Link, Tier
from qbe_py.audio.decode import read
from qbe_py.corpora.media import Placed
from qbe_py.errors import InputError

log = logging.getLogger(__name__)

_HEARD = 20
"""How many of a tier's intervals are listened to, and for at most a second each."""


def own_microphone(tier: Tier, links: Sequence[Link]) -> str | None:
    """The stem of the one linked sound that is named for the tier's speaker, as `mic_Anna` is."""
    stems = _sound_stems(links)
    speaker = _name_parts(tier.speaker or tier.name)
    shared = {stem: len(speaker & _name_parts(written)) for stem, written in stems.items()}
    best = [stem for stem in stems if shared[stem] == max(shared.values())]
    return best[0] if len(stems) > 1 and len(best) == 1 else None


def stem_of(placed: Placed) -> str | None:
    return fold(placed.link.paths[0].stem) if placed.link else None


def best_recording(tier: Tier, annotations: Annotations, found: Sequence[Placed]) -> Placed:
    """The recording to cut a tier's speech from: its speaker's by name, or else the loudest."""
    where = f"{annotations.path}, tier '{tier.name}'"
    stems = _sound_stems(annotations.links)
    if own := own_microphone(tier, annotations.links):
        for placed in found:
            if stem_of(placed) == own:
                return placed
        raise InputError(f"{where}: cannot find its speaker's recording, '{stems[own]}'")
    microphones = [placed for placed in found if stem_of(placed) in stems]
    if len(stems) < 2 and (microphones or not stems):
        return (microphones or found)[0]
    best = max(microphones or found[:1], key=lambda placed: _power(tier, placed))
    missing = sorted(stems[stem] for stem in stems.keys() - set(map(stem_of, found)))
    if missing:
        log.warning(f"{where}: cut from {best.clip.path}, since '{missing[0]}' cannot be found")
    else:
        log.warning(f"{where}: cut from {best.clip.path}, the linked sound in which it is loudest")
    return best


def _sound_stems(links: Sequence[Link]) -> dict[str, str]:
    """As they are written, by their folded form. A WAV and its MP3 are one microphone."""
    return {fold(link.paths[0].stem): link.paths[0].stem for link in links if link.sound}


def _name_parts(name: str) -> set[str]:
    """`micA`, `mic_A` and `Mic a` all have the parts `mic` and `a`. `SP1` stays whole."""
    spaced = re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", name)
    return set(re.findall(r"[^\W_]+", fold(spaced)))


def _power(tier: Tier, placed: Placed) -> float:
    intervals = tier.labelled()
    total = 0.0
    for start, end, _ in intervals[:: 1 + len(intervals) // _HEARD]:
        start, end = start + placed.offset, min(end, start + 1) + placed.offset
        with suppress(InputError):
            samples, _ = read(replace(placed.clip, start=start, end=end))
            total += float(np.var(samples))
    return total
