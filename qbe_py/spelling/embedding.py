"""A system's cosine streams as one vector a frame: the space in which spellings are learned."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.audio.clip import Clip
from qbe_py.encoding.examples import Example
from qbe_py.encoding.pipeline import Encoded, Pipeline
from qbe_py.encoding.windows import Window
from qbe_py.matching.frames import Frames
from qbe_py.matching.vectors import unit
from qbe_py.tokenizers.excerpt import at_rate
from qbe_py.tokenizers.hubness import Hubness

_LIKENESS_TEMPERATURE = 0.08

Streams = Mapping[str, Frames]
"""As many frames in each stream."""


class Heard(NamedTuple):
    streams: Streams
    inputs: Floats
    """(frames, width): what the cosine streams were computed from, which tells more than they."""


class Embedding:
    def __init__(self, pipeline: Pipeline, streams: Sequence[str]) -> None:
        graph = pipeline.graph
        self.pipeline, self.streams = pipeline, tuple(streams)
        self.rate = min(pipeline.rates[name] for name in streams)
        self.cosine = tuple(name for name in streams if graph[name].distance == "cosine")
        """There are none in a system of posteriorgrams, which then learns nothing."""
        sources = (source for name in self.cosine for source in graph[name].inputs() or [name])
        self._inputs = tuple(dict.fromkeys(sources))

    def hear(self, samples: Floats, rate: int) -> Heard:
        """Encode samples as a query."""
        example = Example(Clip("synthetic", "<synthetic>"), samples, rate)
        frames = self._in_step(example.encode(self.pipeline, [*self.streams, *self._inputs]))
        return Heard({name: frames[name] for name in self.streams}, _joined(frames, self._inputs))

    def listen(self, windows: Sequence[Window]) -> Streams:
        """Encode consecutive windows of a recording, as an index would."""
        parts = [self._in_step(self.pipeline.encode(window, self.streams)) for window in windows]
        return {name: Frames.concatenate([part[name] for part in parts]) for name in self.streams}

    def vectors(self, streams: Streams) -> Floats:
        """(frames, dimensions) of unit length, in which each cosine stream counts alike."""
        directions = {name: Frames.pack(unit(streams[name].dense())) for name in self.cosine}
        return unit(_joined(directions or streams, self.cosine))

    def with_vectors(self, streams: Streams, vectors: Floats) -> Streams:
        """The streams, with the cosine ones taken from `vectors`."""
        replaced, first = dict(streams), 0
        for name in self.cosine:
            stop = first + streams[name].dimensions
            replaced[name], first = streams[name].like(vectors[:, first:stop]), stop
        return replaced

    def naturalised(self, streams: Streams) -> Streams:
        """Synthetic frames, each moved halfway to the real frames that it is most like.

        Those are the cohort that a hubness tokenizer keeps. Without one, a stream stays as it is.
        """
        moved = dict(streams)
        for name, cohort in self._cohorts.items():
            synthetic = unit(streams[name].dense())
            real = unit(np.exp(synthetic @ cohort.T / _LIKENESS_TEMPERATURE) @ cohort)
            moved[name] = streams[name].like(synthetic + real)
        return moved

    @cached_property
    def _cohorts(self) -> dict[str, Floats]:
        return {
            tokenizer.input: self.pipeline.models[name]["cohort"].astype(np.float32)
            for name, tokenizer in self.pipeline.graph.items()
            if isinstance(tokenizer, Hubness) and tokenizer.input in self.cosine
        }

    def _in_step(self, encoded: Mapping[str, Encoded]) -> Streams:
        rates = self.pipeline.rates
        slowest = min(self.streams, key=rates.__getitem__)
        steps = np.arange(len(encoded[slowest].frames))
        return {
            name: frames[at_rate(steps, self.rate, rates[name], len(frames))]
            for name, (frames, _) in encoded.items()
        }


def _joined(streams: Streams, names: Sequence[str]) -> Floats:
    nothing = np.empty((len(next(iter(streams.values()))), 0), np.float32)
    return np.concatenate([nothing, *(streams[name].dense() for name in names)], axis=1)
