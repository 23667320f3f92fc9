"""A query's frames in each stream, which may be the average of several examples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.matching import kernel
from qbe_py.matching.frames import Frames
from qbe_py.search.archive import Archive
from qbe_py.search.system import System

Template = Mapping[str, Frames]
"""As many frames in each stream, at the archive's rate."""


def length(template: Template) -> int:
    return len(next(iter(template.values())))


class Matcher:
    """Pairs templates with an archive's frames, by a system's weights."""

    def __init__(self, archive: Archive, system: System) -> None:
        self._metrics, self._shares, self._prune = archive.metrics, system.shares(), system.prune

    def joined(self, templates: Sequence[Template]) -> tuple[Template, Ints]:
        """The templates end to end and pruned, and where each lies."""
        frames = {name: Frames.concatenate([t[name] for t in templates]) for name in self._shares}
        for name, whole in frames.items():
            if self._metrics[name].distance == "log_inner":
                large = whole.values >= self._prune * whole.values.max(axis=1, keepdims=True)
                frames[name] = replace(whole, values=whole.values * large)
        return frames, kernel.spans_of([length(template) for template in templates])

    def streams(self, queries: Template, archive: Template) -> list[kernel.Stream]:
        return [
            kernel.Stream(queries[name], archive[name], distance, share, floor)
            for name, share in self._shares.items()
            for distance, floor in [self._metrics[name]]
        ]

    def merged(self, examples: Sequence[Template]) -> Template:
        """The average of a term's examples, on the time axis of the one nearest to the others."""
        if len(examples) == 1:
            return examples[0]
        frames, spans = self.joined(examples)
        costs = kernel.search(self.streams(frames, frames), spans, spans, kernel.Whole())["cost"]
        medoid = examples[costs.reshape(len(examples), -1).sum(axis=1).argmin()]
        return blend([self.warped(one, medoid) for one in examples], np.ones(len(examples)), medoid)

    def warped(self, example: Template, axis: Template) -> dict[str, Floats]:
        """For each frame of `axis`, the mean of the example's frames that align with it."""
        if example is axis:
            return {name: frames.dense() for name, frames in axis.items()}
        rows, columns = kernel.warping_path(kernel.distances(self.streams(axis, example)))
        starts, counts = np.searchsorted(rows, np.arange(length(axis))), np.bincount(rows)[:, None]
        return {
            name: np.add.reduceat(frames.dense()[columns], starts) / counts.astype(np.float32)
            for name, frames in example.items()
        }


def blend(parts: Sequence[Mapping[str, Floats]], weights: Floats, like: Template) -> Template:
    """The weighted mean of examples that were warped onto one axis."""
    shares = (weights / weights.sum()).astype(np.float32)
    return {
        name: frames.like(np.tensordot(shares, [part[name] for part in parts], 1))
        for name, frames in like.items()
    }
