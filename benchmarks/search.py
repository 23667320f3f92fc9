"""The kernel beside its peers, on the same frames, already in memory, and the same cores."""

import itertools
import os
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks import peers
from benchmarks.timing import Row, row, seconds
from benchmarks.workspace import Workspace
from qbe_py.arrays import Ints
from qbe_py.matching import kernel
from qbe_py.matching.frames import Frames
from qbe_py.parallel import available_cores
from qbe_py.search.archive import Archive
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher, Template, length
from qbe_py.store.streams import StreamFile

MINUTES = 10
QUERIES = 100


class Case(NamedTuple):
    experiment: str
    system: str
    dense: str
    """The same system in float32, with nothing pruned."""


CASES = {
    "search-posteriorgrams": Case("mboshi", "slope-8", "slope-8-dense"),
    "search-eq5": Case("mboshi", "matrix-8", "matrix-8-dense"),
    "search-embeddings": Case("mboshi", "neural", "neural-dense"),
    "search-segmental": Case("librispeech", "seg-mlp", "seg-mlp"),
}


class Loaded(NamedTuple):
    system: System
    archive: Archive
    templates: list[Template]
    frames: Template
    spans: Ints


def run(name: str, workspace: Workspace) -> Iterator[Row]:
    case = CASES[name]
    experiment = workspace.experiment(case.experiment)
    ours_map, dense_map = (
        workspace.map(experiment, hits) for hits in workspace.hits(experiment, case[1:])
    )
    ours, dense = (_load(workspace, experiment, system) for system in case[1:])
    cores, best = available_cores(), None
    speech = "synthetic" if experiment == "demo" else "real"
    for count, threads in itertools.product((QUERIES, 1), dict.fromkeys((cores, 1))):
        problem = _problem(dense, count)
        with peers.searcher(problem, threads) as search:
            # Every peer runs the headline. The fastest there runs the rest.
            tried = [best] if best else peers.names(problem)
            times = {peer: seconds(partial(search, peer, problem.spans), 3) for peer in tried}
        headline, best = best is None, min(times, key=times.__getitem__)
        for target in kernel.targets():
            with patch.dict(os.environ, QBE_TARGET=target):
                elapsed = seconds(partial(_search, ours, count, threads), 20, 1.5)
            first = headline and target == kernel.targets()[0]
            for peer in sorted(times, key=times.__getitem__) if first else [best]:
                label = f"{name}/{peer}" if first else f"{name}/{target}/{threads}t/{count}q"
                yield row(
                    name if first and peer == best else label,
                    elapsed,
                    f"numpy+{peer}",
                    times[peer],
                    target=target,
                    threads=threads,
                    queries=count,
                    cells=int(problem.query_spans[-1, 1] * problem.spans[-1, 1]),
                    map_loss=round(dense_map - ours_map, 4),
                    speech=speech,
                )


def _load(workspace: Workspace, experiment: str, name: str) -> Loaded:
    system = workspace.config.system(name, experiment)
    form = "trimmed" if system.trim else "queries"
    paths = {stream: workspace.streams(experiment, stream, form) for stream in system.streams}
    archive = Archive({stream: shards for stream, (_, shards) in paths.items()})
    files = {stream: StreamFile(queries) for stream, (queries, _) in paths.items()}
    templates: list[Template] = [
        {stream: file.frames(*file.offsets[k : k + 2]) for stream, file in files.items()}
        for k in range(len(files[system.streams[0]].clips))
    ]
    # The lone query is one of the usual length.
    templates.insert(0, sorted(templates, key=length)[len(templates) // 2])
    spans = kernel.spans_of(archive.lengths)
    spans = spans[spans[:, 0] < MINUTES * 60 * archive.rate]
    regions = [archive.region(k, 0, archive.lengths[k]) for k in range(len(spans))]
    frames = {s: Frames.concatenate([region[s] for region in regions]) for s in system.streams}
    return Loaded(
        system, archive, list(itertools.islice(itertools.cycle(templates), QUERIES)), frames, spans
    )


def _search(loaded: Loaded, count: int, threads: int) -> kernel.Hits:
    matcher = Matcher(loaded.archive, loaded.system)
    queries, spans = matcher.joined(loaded.templates[:count])
    streams = matcher.streams(queries, loaded.frames)
    return kernel.search(streams, spans, loaded.spans, loaded.system.variant(), threads=threads)


def _problem(dense: Loaded, count: int) -> peers.Problem:
    names, templates = dense.system.streams, dense.templates[:count]
    return peers.Problem(
        [np.concatenate([template[name].dense() for template in templates]) for name in names],
        [dense.frames[name].dense() for name in names],
        [dense.archive.metrics[name][1] for name in names],
        dense.archive.metrics[names[0]][0],
        kernel.spans_of([length(template) for template in templates]),
        dense.spans,
    )
