"""The kernel beside its peers, on the same frames, already in memory, and the same cores."""

import itertools
import os
from collections.abc import Callable, Iterator
from functools import partial
from math import inf
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from scipy.stats import spearmanr

from benchmarks import peers
from benchmarks.timing import Row, row, seconds
from benchmarks.workspace import Workspace
from qbe_py.arrays import Floats, Ints
from qbe_py.matching import kernel
from qbe_py.parallel import available_cores
from qbe_py.search.archive import Archive
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher, Template, length
from qbe_py.store.streams import StreamFile

MINUTES = 10
RUNS = {100: 3, 1: 15}
"""For each number of queries, how often everyone is timed. The best time counts."""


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


class Job(NamedTuple):
    """Some queries, and the first minutes of an archive."""

    system: System
    matcher: Matcher
    templates: list[Template]
    frames: Template
    spans: Ints

    def problem(self) -> peers.Problem:
        queries, query_spans = self.matcher.joined(self.templates)
        return peers.Problem(self.matcher.streams(queries, self.frames), query_spans, self.spans)

    def costs(self, threads: int) -> Floats:
        """Our search: (queries, recordings) least costs."""
        hits = kernel.search(*self.problem(), self.system.variant(), threads=threads)
        return hits["cost"].reshape(len(self.templates), -1)


class Result(NamedTuple):
    seconds: float
    costs: Floats


def run(name: str, workspace: Workspace) -> Iterator[Row]:
    """Rows of each peer beside our fastest target, and of each target beside the fastest peer."""
    case = CASES[name]
    experiment = workspace.experiment(case.experiment)
    ours_map, dense_map = (
        workspace.map(experiment, hits)
        for hits in workspace.hits(experiment, [case.system, case.dense])
    )
    facts = {
        "map_loss": round(dense_map - ours_map, 4),
        "speech": "synthetic" if experiment == "demo" else "real",
    }
    for count in RUNS:
        for new in _race(name, _job(workspace, experiment, case.system, count)):
            yield new | facts


def _race(name: str, job: Job) -> Iterator[Row]:
    problem, count, cores = job.problem(), len(job.templates), available_cores()
    theirs = {peer: _time_peer(peer, problem, cores) for peer in peers.available(problem)}
    fastest, *slower = sorted(theirs, key=lambda peer: theirs[peer].seconds)
    for target in kernel.targets():
        with patch.dict(os.environ, QBE_TARGET=target):
            ours = _time(partial(job.costs, cores), RUNS[count])
        labels = {f"{name}/{target}/{cores}t/{count}q": fastest}
        if target == kernel.targets()[0]:
            headline = {name: fastest} if count > 1 else {}
            labels = headline | labels | {f"{name}/{p.name}/{count}q": p for p in slower}
        for label, peer in labels.items():
            yield row(
                label,
                ours.seconds,
                peer.name,
                theirs[peer].seconds,
                target=target,
                threads=cores,
                queries=count,
                cells=int(problem.queries[-1, 1] * problem.spans[-1, 1]),
                agreement=round(_agreement(ours.costs, theirs[peer].costs), 3),
            )


def _time(search: Callable[[], Floats], runs: int) -> Result:
    answers: list[Floats] = []
    return Result(seconds(lambda: answers.append(search()), runs, patience=inf), answers[0])


def _time_peer(peer: peers.Peer, problem: peers.Problem, processes: int) -> Result:
    with peers.searcher(peer, problem, processes) as search:
        return _time(search, RUNS[len(problem.queries)])


def _agreement(ours: Floats, theirs: Floats) -> float:
    """The mean rank correlation of two searches' (queries, recordings) costs."""
    return float(np.mean([spearmanr(*pair).statistic for pair in zip(ours, theirs, strict=True)]))


def _job(workspace: Workspace, experiment: str, name: str, count: int) -> Job:
    system = workspace.config.system(name, experiment)
    form = "trimmed" if system.trim else "queries"
    paths = {stream: workspace.streams(experiment, stream, form) for stream in system.streams}
    archive = Archive.of_streams({stream: shards for stream, (_, shards) in paths.items()})
    files = {stream: StreamFile(queries) for stream, (queries, _) in paths.items()}
    templates: list[Template] = [
        {stream: file.frames(*file.offsets[k : k + 2]) for stream, file in files.items()}
        for k in range(len(files[system.streams[0]].clips))
    ]
    # The lone query is one of the usual length.
    templates.insert(0, sorted(templates, key=length)[len(templates) // 2])
    templates = list(itertools.islice(itertools.cycle(templates), count))
    starts = kernel.spans_of(archive.lengths)[:, 0]
    speech = archive.read(archive.whole(np.flatnonzero(starts < MINUTES * 60 * archive.rate)))
    return Job(system, Matcher(archive, system), templates, speech.frames, speech.spans)
