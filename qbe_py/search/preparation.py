"""From a query's encoded examples to the probe that the search takes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.audio.clip import Clip
from qbe_py.matching.frames import Frames
from qbe_py.search.archive import Archive
from qbe_py.search.probe import Probe
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher, Template
from qbe_py.tokenizers.excerpt import at_rate

_MOST_CROPPED = 6
"""Each end of a query loses at most one frame in this many."""


class EncodedExample(NamedTuple):
    clip: Clip
    frames: Mapping[str, Frames]
    """Each stream's, at its own rate."""


def prepare(archive: Archive, examples: Sequence[EncodedExample], system: System) -> Probe:
    """Average a term's examples, and note which places of the archive they were cut from."""
    templates = [_template(example.frames, archive.rates, system.crop) for example in examples]
    sources = [place for example in examples for place in archive.places_of(example.clip)]
    return Probe(Matcher(archive, system).merged(templates), sources)


def _template(frames: Mapping[str, Frames], rates: Mapping[str, float], crop: float) -> Template:
    """All streams at the slowest one's rate, less `crop` seconds at each end."""
    slowest = min(rates, key=rates.__getitem__)
    count = len(frames[slowest])
    edge = min(round(crop * rates[slowest]), count // _MOST_CROPPED)
    kept = np.arange(edge, count - edge)
    return {
        name: frames[name][at_rate(kept, rates[slowest], rate, len(frames[name]))]
        for name, rate in rates.items()
    }
