"""The forms in which a search takes its queries."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.decode import RATES
from qbe_py.corpora.queries import parse_queries
from qbe_py.encoding.examples import Example
from qbe_py.errors import InputError


class Audio(NamedTuple):
    """A spoken example in memory: (samples,) or (samples, channels), float or signed integer."""

    samples: ArrayLike
    rate: int


Spec = str | os.PathLike[str]
"""Anything that `qbe search` takes as a QUERY."""
Queries = Spec | Audio | Sequence[Spec] | Mapping[str, Spec | Audio | Sequence[Spec | Audio]]


def requested(
    queries: Queries, tier: str | None, channel: int | None, archive: Mapping[str, Clip]
) -> list[tuple[str, list[Clip | Example]]]:
    """Each query's name and examples. Those in files are not read yet."""

    def parsed(specs: Sequence[Spec]) -> list[Query]:
        return parse_queries([os.fspath(spec) for spec in specs], tier, channel, archive)

    def examples(name: str, given: Spec | Audio) -> Sequence[Clip | Example]:
        if isinstance(given, Audio):
            return [_in_memory(name, given)]
        return [clip for query in parsed([given]) for clip in query.examples]

    if isinstance(queries, Audio):
        queries = {"query": queries}
    if isinstance(queries, str | os.PathLike):
        queries = [queries]
    if not isinstance(queries, Mapping):
        return [(query.name, list(query.examples)) for query in parsed(queries)]
    lists = {k: [v] if isinstance(v, str | os.PathLike | Audio) else v for k, v in queries.items()}
    return [(k, [e for given in own for e in examples(k, given)]) for k, own in lists.items()]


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
