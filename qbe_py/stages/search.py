"""Jobs that detect and rescore. Each takes the queries of one of `batches` equal runs."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from qbe_py.corpora.manifest import Manifest
from qbe_py.search.archive import Archive
from qbe_py.search.feedback import Pool
from qbe_py.search.hits import Hits, load_hits, save_hits
from qbe_py.search.probe import Probe
from qbe_py.search.searcher import Searcher
from qbe_py.search.system import System
from qbe_py.stages.queries import load_queries
from qbe_py.stages.shards import by_tokenizer

log = logging.getLogger(__name__)


def detect(
    system: System,
    queries: Path,
    streams: Sequence[Path],
    batch: int,
    batches: int,
    out: Path,
    threads: int,
    examples: Sequence[Path] = (),
    spelled: Path | None = None,
) -> None:
    searcher = Searcher(_archive(streams), system, threads)
    probes = probes_of(searcher, queries, batch, batches, examples, spelled)
    recordings = len(searcher.archive.recordings)
    log.info(f"Searching {recordings} recordings for {len(probes)} queries")
    save_hits(out, searcher.scan(probes), recordings)


def rescore(
    system: System,
    queries: Path,
    streams: Sequence[Path],
    hits: Sequence[Path],
    batch: int,
    batches: int,
    out: Path,
    threads: int,
    examples: Sequence[Path] = (),
    spelled: Path | None = None,
    dev_streams: Sequence[Path] = (),
    dev_hits: Sequence[Path] = (),
) -> None:
    """`dev_hits` are these queries' hits in the dev recordings, where feedback looks too."""
    searcher = Searcher(_archive(streams), system, threads)
    probes = probes_of(searcher, queries, batch, batches, examples, spelled)
    others = [Pool(_archive(dev_streams), load_hits(dev_hits))] if dev_hits else []
    log.info(f"Rescoring the hits of {len(probes)} queries")
    found = searcher.rescore(probes, load_hits(hits), others)
    save_hits(out, found, len(searcher.archive.recordings))


def normalise(
    system: System,
    queries: Path,
    streams: Sequence[Path],
    hits: Sequence[Path],
    batches: int,
    out: Path,
) -> None:
    """Write the hits file. `hits` are each batch's shards in turn."""
    from qbe_py.export.table import write_tsv
    from qbe_py.search.table import with_marks

    names = [query.name for query in Manifest.load(queries).queries]
    parts, shards = [], len(hits) // batches
    for batch in range(batches):
        found = load_hits(hits[batch * shards : (batch + 1) * shards])
        first_query = batch_rows(len(names), batch, batches).start
        parts.append(replace(found, query=found.query + first_query))
    searcher = Searcher(_archive(streams), system)
    table = searcher.report(Hits.joined(parts), names, fold_copies=False)
    table = with_marks(table, [], searcher.archive).drop("log_odds", strict=False)
    several = np.any(table["channel"].to_numpy() > 1)
    write_tsv(table if several else table.drop("channel"), out)


def _archive(streams: Sequence[Path]) -> Archive:
    return Archive.of_streams(by_tokenizer(streams))


def batch_rows(count: int, batch: int, batches: int) -> slice:
    return slice(count * batch // batches, count * (batch + 1) // batches)


def probes_of(
    searcher: Searcher,
    queries: Path,
    batch: int,
    batches: int,
    examples: Sequence[Path] = (),
    spelled: Path | None = None,
) -> list[Probe]:
    """Prepare a batch of queries from the files that hold all of them."""
    encoded = load_queries(queries, examples, spelled)
    return [searcher.prepare(own) for own in encoded[batch_rows(len(encoded), batch, batches)]]
