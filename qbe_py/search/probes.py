"""From a query's encoded examples to what the search takes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from qbe_py.audio.clip import Clip
from qbe_py.matching.frames import Frames
from qbe_py.matching.kernel import Hits
from qbe_py.search.archive import Archive
from qbe_py.search.detection import Place, Probe
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher, Template
from qbe_py.tokenizers.excerpt import at_rate

EncodedExample = tuple[Clip, Mapping[str, Frames]]


def make_probes(
    archive: Archive,
    queries: Sequence[Sequence[EncodedExample]],
    system: System,
) -> list[Probe]:
    matcher, recordings = Matcher(archive, system), archive.recordings
    by_name = defaultdict(list)
    for number, recording in enumerate(recordings):
        by_name[recording.path.rpartition("/")[2]].append(number)
    resolved = cache(lambda path: Path(path).resolve())

    def places(example: Clip) -> list[Place]:
        end = 1e7 if example.end is None else example.end
        return [
            Place(number, *(round((t - clip.start) * archive.rate) for t in (example.start, end)))
            for name in {Path(example.path).name, resolved(example.path).name}
            for number in by_name.get(name, ())
            if resolved((clip := recordings[number]).path) == resolved(example.path)
            and (example.channel or clip.channel) == (clip.channel or example.channel)
        ]

    return [
        Probe(
            matcher.merged(
                [_aligned(frames, archive.rates, system.crop) for _, frames in examples]
            ),
            [place for clip, _ in examples for place in places(clip)],
        )
        for examples in queries
    ]


def uncropped(hits: Hits, archive: Archive, system: System) -> Hits:
    """Hits with the frames that `crop` took from their query. Where two meet, the better wins."""
    edge = np.minimum(round(system.crop * archive.rate), (hits["end"] - hits["start"]) // 4)
    start, end = np.maximum(hits["start"] - edge, 0), hits["end"] + edge
    clash = (np.diff(hits["query"]) == 0) & (np.diff(hits["span"]) == 0) & (end[:-1] > start[1:])
    middle = (hits["start"] + hits["end"] - 1) // 2
    border = np.where(np.diff(hits["cost"]) >= 0, end[:-1], start[1:])
    end[:-1][clash] = start[1:][clash] = border.clip(middle[:-1] + 1, middle[1:])[clash]
    hits["start"], hits["end"] = start, end
    return hits


def _aligned(frames: Mapping[str, Frames], rates: Mapping[str, float], crop: float) -> Template:
    slowest = min(rates, key=rates.__getitem__)
    count = len(frames[slowest])
    edge = min(round(crop * rates[slowest]), count // 6)
    numbers = np.arange(edge, count - edge)
    return {
        name: frames[name][at_rate(numbers, rates[slowest], rate, len(frames[name]))]
        for name, rate in rates.items()
    }
