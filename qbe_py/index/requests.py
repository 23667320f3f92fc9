"""The forms in which a search takes its queries."""

import os
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.decode import RATES
from qbe_py.corpora.queries import parse_queries
from qbe_py.encoding.examples import Example
from qbe_py.encoding.pipeline import Pipeline
from qbe_py.errors import InputError
from qbe_py.faults import OnFault, reporting
from qbe_py.parallel import ordered_map
from qbe_py.search.preparation import EncodedExample
from qbe_py.search.system import System


class Audio(NamedTuple):
    """A spoken example in memory: (samples,) or (samples, channels), float or signed integer."""

    samples: ArrayLike
    rate: int


Spec = str | os.PathLike[str]
"""Anything that `qbe search` takes as a QUERY."""
Queries = (
    Spec
    | Audio
    | Query
    | Sequence[Spec | Query]
    | Mapping[str, Spec | Audio | Sequence[Spec | Audio]]
)


class Request(NamedTuple):
    query: Query
    examples: list[Clip | Example]
    """Those in files are not read yet."""


def requested(
    queries: Queries,
    tier: str | None,
    channel: int | None,
    archive: Mapping[str, Clip],
    on_fault: OnFault = None,
) -> list[Request]:
    """Each query with its examples, whatever form it was given in."""

    def parsed(specs: Sequence[Spec]) -> list[Query]:
        paths = [os.fspath(spec) for spec in specs]
        return parse_queries(paths, tier, channel, archive, on_fault=on_fault) if paths else []

    def examples(name: str, given: Spec | Audio) -> Sequence[Clip | Example]:
        if isinstance(given, Audio):
            return [_in_memory(name, given)]
        return [clip for query in parsed([given]) for clip in query.examples]

    if isinstance(queries, Audio):
        queries = {"query": queries}
    if isinstance(queries, str | os.PathLike | Query):
        queries = [queries]
    if not isinstance(queries, Mapping):
        ready = [query for query in queries if isinstance(query, Query)]
        specs = [spec for spec in queries if not isinstance(spec, Query)]
        return [Request(query, list(query.examples)) for query in (*ready, *parsed(specs))]
    lists = {k: [v] if isinstance(v, str | os.PathLike | Audio) else v for k, v in queries.items()}
    return [
        Request(Query(name, ()), [example for given in own for example in examples(name, given)])
        for name, own in lists.items()
    ]


def files_in(queries: Any) -> list[Path]:
    """The paths that are named anywhere in some `Queries`."""
    if isinstance(queries, str | os.PathLike):
        return [Path(queries)]
    if isinstance(queries, Audio | Query):
        return []
    parts = queries.values() if isinstance(queries, Mapping) else queries
    return [path for part in parts for path in files_in(part)]


def encoded(
    requests: Sequence[Request], pipeline: Pipeline, system: System, threads: int, on_fault: OnFault
) -> list[tuple[Query, list[EncodedExample]]]:
    """The queries that have a usable example, each with the frames of those examples."""

    def encode(word: Example) -> EncodedExample:
        streams = word.encode(pipeline, system.streams)
        return EncodedExample(word.clip, {name: own.frames for name, own in streams.items()})

    usable: list[tuple[Query, list[Example]]] = []
    for query, examples in requests:
        clips, words = [], []
        for given in examples:
            with reporting(on_fault):
                example = Example.read(given) if isinstance(given, Clip) else given
                words.append((example.trimmed() if system.trim else example).checked())
                clips.append(example.clip)
        if words:
            usable.append((replace(query, examples=tuple(clips)), words))
    pipeline.load(system.streams if usable else ())
    frames = ordered_map(encode, (word for _, words in usable for word in words), threads)
    return [(query, list(islice(frames, len(words)))) for query, words in usable]


def _in_memory(name: str, audio: Audio) -> Example:
    given = np.asarray(audio.samples)
    mono = given.ndim == 1 or (given.ndim == 2 and given.shape[0] > given.shape[1])
    if not (mono and given.size and given.dtype.kind in "fi" and np.isfinite(given).all()):
        raise InputError(
            f"query {name}: expected finite numbers, shaped (samples,) or (samples, channels), "
            f"not {given.dtype} of the shape {given.shape}"
        )
    if audio.rate not in RATES:
        raise InputError(f"query {name}: {audio.rate} is not a sample rate in hertz")
    samples = given.reshape(len(given), -1).mean(axis=1, dtype=np.float32)
    if given.dtype.kind == "i":
        samples /= 32768 if np.abs(samples).max() <= 32768 else 2**31
    return Example(Clip(name, f"<{name}>"), samples, int(audio.rate))
