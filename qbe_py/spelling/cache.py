"""Arrays that are costly to compute, kept in files that are named after all that they rest on."""

import hashlib
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from qbe_py.encoding.pipeline import Pipeline
from qbe_py.errors import InputError
from qbe_py.store.container import creating, opened
from qbe_py.tokenizers.base import Model
from qbe_py.tokenizers.graph import ancestry

log = logging.getLogger(__name__)

VERSION = 1
"""Raise it when a change of code changes what is kept."""


class Cache(NamedTuple):
    folder: Path | None
    """With None, nothing is kept."""
    identity: str = ""
    """Of the tokenizers and their models."""

    def get(self, kind: str, key: object, compute: Callable[[], Model]) -> Model:
        """The arrays that were kept under `key`, or else those of `compute`, which are kept."""
        if self.folder is None:
            return compute()
        digest = hashlib.sha256(ascii((VERSION, self.identity, key)).encode()).hexdigest()
        path = self.folder / f"{kind}-{digest[:24]}.h5"
        with suppress(InputError, OSError), opened(path, kind) as file:
            return {name: dataset[()] for name, dataset in file.items()}
        arrays = compute()
        try:
            with creating(path, kind) as file:
                file.update(arrays)
        except OSError as error:
            log.warning(f"What was learned could not be kept for the next search: {error}")
        return arrays


def identity_of(pipeline: Pipeline, streams: Sequence[str]) -> str:
    """A digest of all that decides the frames of these streams."""
    graph = ancestry(pipeline.graph, streams)
    digest = hashlib.sha256(ascii([streams, *((t, t.version) for t in graph.values())]).encode())
    for name in graph:
        for _, array in sorted(pipeline.models.get(name, {}).items()):
            digest.update(array.tobytes())
    return digest.hexdigest()
