"""Jobs that detect and rescore. Each takes the queries of one of `batches` equal runs."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from qbe_py.corpora.manifest import Manifest
from qbe_py.search import detection, rescoring
from qbe_py.search.archive import Archive
from qbe_py.search.hits import joined, load_hits, save_hits
from qbe_py.search.normalisation import final_scores
from qbe_py.search.probes import make_probes, uncropped
from qbe_py.search.system import System
from qbe_py.stages.shards import by_tokenizer
from qbe_py.store.streams import StreamFile

log = logging.getLogger(__name__)


def detect(
    system: System,
    queries: Path,
    examples: Sequence[Path],
    streams: Sequence[Path],
    batch: int,
    batches: int,
    out: Path,
    threads: int,
) -> None:
    archive = Archive(by_tokenizer(streams))
    probes = _probes(archive, queries, examples, system, batch, batches)
    log.info(f"Searching {len(archive.lengths)} recordings for {len(probes)} queries")
    save_hits(out, detection.detect(archive, probes, system, threads), len(archive.lengths))


def rescore(
    system: System,
    queries: Path,
    examples: Sequence[Path],
    streams: Sequence[Path],
    hits: Sequence[Path],
    batch: int,
    batches: int,
    out: Path,
    threads: int,
    dev_streams: Sequence[Path] = (),
    dev_hits: Sequence[Path] = (),
) -> None:
    """`dev_hits` are these queries' hits in the dev recordings, where feedback looks too."""
    archive = Archive(by_tokenizer(streams))
    probes = _probes(archive, queries, examples, system, batch, batches)
    others = [(Archive(by_tokenizer(dev_streams)), load_hits(dev_hits))] if dev_hits else []
    log.info(f"Rescoring the hits of {len(probes)} queries")
    found = rescoring.rescore(archive, probes, load_hits(hits), system, threads, others)
    save_hits(out, found, len(archive.lengths))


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
    from qbe_py.search.table import hits_table

    names = [query.name for query in Manifest.load(queries).queries]
    parts, shards = [], len(hits) // batches
    for batch in range(batches):
        parts.append(load_hits(hits[batch * shards : (batch + 1) * shards]))
        parts[-1]["query"] += _run(len(names), batch, batches).start
    archive = Archive(by_tokenizer(streams))
    found = uncropped(joined(parts), archive, system)
    table = hits_table(found, final_scores(found, system), names, archive, system.threshold)
    several = np.any(table["channel"].to_numpy() > 1)
    write_tsv(table if several else table.drop("channel"), out)


def _run(count: int, batch: int, batches: int) -> slice:
    return slice(count * batch // batches, count * (batch + 1) // batches)


def _probes(
    archive: Archive,
    queries: Path,
    examples: Sequence[Path],
    system: System,
    batch: int,
    batches: int,
) -> list[detection.Probe]:
    files = {name: StreamFile(path) for name, [path] in by_tokenizer(examples).items()}
    frames = {name: file.frames(0, file.offsets[-1]) for name, file in files.items()}
    encoded = (
        (clip, {n: frames[n][slice(*file.offsets[k : k + 2])] for n, file in files.items()})
        for k, clip in enumerate(files[system.streams[0]].clips)
    )
    grouped = [list(islice(encoded, len(q.examples))) for q in Manifest.load(queries).queries]
    own = grouped[_run(len(grouped), batch, batches)]
    return make_probes(archive, own, system)
