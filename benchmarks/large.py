"""The coarse pass against the exhaustive search: its speed, its memory and what it loses."""

import os
import shutil
import statistics
import subprocess
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock

import numpy as np
import polars as pl

from benchmarks.filler import grow
from benchmarks.timing import Row, command, row, seconds
from benchmarks.workspace import FOLDER, Workspace
from qbe_py import Index
from qbe_py.search import candidates, coarse

SEARCHED = "mboshi/eval"
SAME_LANGUAGE = (SEARCHED, "mboshi/dev")
SPLITS = (*SAME_LANGUAGE, "kichwa/dev", "librispeech/eval", "digits/dev")
TIMED_QUERIES = 5
RANKED = 64
"""MAP is of so many hits of each query, which take no more candidates than a default search."""
_GIGABYTES_AN_HOUR = 0.05


def run(workspace: Workspace) -> Iterator[Row]:
    if not (workspace.data / SEARCHED).is_dir():
        print(f"No case `search-large`: it needs {workspace.data / SEARCHED}")
        return
    real = real_index(workspace.data)
    queries = sorted((workspace.data / SEARCHED / "queries").iterdir())
    truth = truth_of(workspace.data)
    # Real speech alone is too little for the coarse pass, so here it gets the fewest candidates.
    with (
        mock.patch.object(coarse, "LEAST_SECONDS", 0),
        mock.patch.object(candidates, "FEWEST", 160),
    ):
        yield losses("search-large/real", Index(real), queries, truth)
    with TemporaryDirectory(dir=FOLDER) as scratch:
        grow(real, Path(scratch, "100"), 100)
        yield losses("search-large/with-filler", Index(Path(scratch, "100")), queries, truth)
        earlier = earlier_index(workspace.data, Path(scratch))
        yield from_disk(Path(scratch, "100"), earlier, queries)
    hours = int(np.clip(shutil.disk_usage(FOLDER).free / 2e9 / _GIGABYTES_AN_HOUR, 100, 500))
    with TemporaryDirectory(dir=FOLDER) as scratch:
        grow(real, Path(scratch, "index"), hours)
        yield from open_index(Path(scratch, "index"), queries)


def real_index(data: Path) -> Path:
    """An index of all the real speech, which is kept between runs."""
    audio = FOLDER / "large/audio"
    for split in SPLITS:
        if (data / split).is_dir() and not (audio / split).exists():
            (audio / split).parent.mkdir(parents=True, exist_ok=True)
            (audio / split).symlink_to(data / split / "audio")
    return Index.build(audio, FOLDER / "large/index", system="neural", progress=True).path


def truth_of(data: Path) -> dict[str, set[str]]:
    """The recordings that hold each query's term."""
    holding = defaultdict(set)
    for split in SAME_LANGUAGE:
        for line in (data / split / "words.ctm").read_text().splitlines():
            recording, *_, word = line.split()
            holding[word].add(f"{split}/{recording}")
    terms = pl.read_csv(data / SEARCHED / "queries.tsv", separator="\t")
    return {query: holding[term] for query, term in terms.select("query", "term").rows()}


def losses(case: str, index: Index, queries: Sequence[Path], truth: Mapping[str, set[str]]) -> Row:
    """Search for all queries both ways, and compare MAP and the hits that are marked YES."""
    tables: dict[str, pl.DataFrame] = {}

    def search(name: str, **options: object) -> None:
        tables[name] = index.search(queries, **options).table

    ours = seconds(partial(search, "coarse"), 1)
    theirs = seconds(partial(search, "exhaustive", top=500, exhaustive=True), 1)
    with mock.patch.object(candidates, "_FOR_EACH_HIT", candidates.FEWEST // RANKED):
        search("ranked", top=RANKED)
    yes, kept = (tables[name].filter("decision") for name in ("exhaustive", "coarse"))
    pairs = yes.with_row_index().join(kept, on=["query", "recording"])
    same = pairs.filter((pl.col("start") - pl.col("start_right")).abs() < 0.1)["index"].n_unique()
    maps = " against ".join(f"{_map(tables[name], truth):.4f}" for name in ("ranked", "exhaustive"))
    size = f"{index.seconds / 3600:.1f} h, {len(queries)} queries"
    note = f"{size}: MAP {maps}; {len(kept)} YES, with {same} of the exhaustive {len(yes)}"
    return row(case, ours, "exhaustive", theirs, note=note)


def open_index(folder: Path, queries: Sequence[Path]) -> Iterator[Row]:
    """The median of some queries, each searched for alone through the API."""
    index, timed = Index(folder), _timed(queries)
    size = f"{index.seconds / 3600:.0f} h, {len(index.recordings):,} recordings"
    yield row("search-large/open", seconds(partial(Index, folder)), note=size)
    index.search(queries[-1])
    ours = statistics.median(seconds(partial(index.search, query), 2) for query in timed)
    peak = command(["search", folder, timed[0]])[1]
    exhaustive = partial(index.search, exhaustive=True)
    theirs = statistics.median(seconds(partial(exhaustive, query), 1) for query in timed)
    yield row("search-large", ours, "exhaustive", theirs, peak_mb=peak, note=size)


def earlier_index(data: Path, scratch: Path) -> Path | None:
    """A hundred hours as indexed by the `qbe` that the variable QBE_BASELINE names, if any."""
    if not (baseline := os.environ.get("QBE_BASELINE")):
        return None
    source = FOLDER / "large/baseline-index"
    subprocess.run([baseline, "index", data / SEARCHED / "audio", source], check=True)
    grow(source, scratch / "earlier", 100)
    return scratch / "earlier"


def from_disk(folder: Path, earlier: Path | None, queries: Sequence[Path]) -> Row:
    """A whole command, with none of its index in the page cache."""
    ours, theirs = [], []
    for query in _timed(queries):
        _forget(folder)
        elapsed, peak = command(["search", folder, query])
        ours.append(elapsed)
        if earlier:
            _forget(earlier)
            search = [os.environ["QBE_BASELINE"], "search", earlier, query]
            theirs.append(
                seconds(partial(subprocess.run, search, check=True, capture_output=True), 1)
            )
    peer = ("QBE_BASELINE", statistics.median(theirs)) if earlier else ()
    return row("search-large/command", statistics.median(ours), *peer, peak_mb=peak, note="100 h")


def _timed(queries: Sequence[Path]) -> Sequence[Path]:
    return queries[:: len(queries) // TIMED_QUERIES][:TIMED_QUERIES]


def _map(hits: pl.DataFrame, truth: Mapping[str, set[str]]) -> float:
    """Over recordings, each ranked by its best hit. One that has none is never found."""
    precisions = []
    for query, right in truth.items():
        own = hits.filter(pl.col("query") == query).head(RANKED)
        ranks = 1 + np.flatnonzero(own["recording"].unique(maintain_order=True).is_in(list(right)))
        precisions.append(np.sum(np.arange(1, len(ranks) + 1) / ranks) / len(right))
    return float(np.mean(precisions))


def _forget(folder: Path) -> None:
    os.sync()
    for path in folder.rglob("*.h5"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
