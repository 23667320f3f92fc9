"""What users wait for, start-up and all: the command line, the API and the workflow."""

import itertools
import os
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from benchmarks.timing import Row, command, row, seconds
from benchmarks.workspace import FOLDER, Workspace
from qbe_py import Index
from qbe_py.corpora.manifest import Manifest
from qbe_py.encoding.windows import duration_of
from qbe_py.index.catalog import Catalog
from qbe_py.parallel import available_cores
from qbe_py.search.archive import Archive
from qbe_py.search.detection import Probe, detect

SIZES = {"1min": 60, "1h": 3600, "10h": 36_000}


def run(workspace: Workspace) -> Iterator[Row]:
    split = Manifest.load(workspace.truth(workspace.experiment("mboshi"))[1])
    queries = [query.examples[0].path for query in split.queries]
    for (size, length), system in itertools.product(SIZES.items(), ("light", "neural")):
        if (size, system) == ("10h", "neural"):
            continue  # It is ten times the hour. The case `scale` searches such an index.
        with TemporaryDirectory(dir=FOLDER) as scratch:
            folder = Path(scratch).absolute()
            audio, index = _repeated(split, length, folder / "data/archive"), folder / "index"
            (folder / "archive.yaml").write_text(
                "experiments: {archive: {corpus: {layout: recordings}, dev: null}}"
            )
            workflow = ["run", f"results/archive/{system}/index", "--directory", folder]
            commands = {
                "index": ["index", audio, index, "--system", system],
                "index-again": ["index", audio, index],
                "workflow-index": [*workflow, "--configfile", folder / "archive.yaml"],
                "search-1": ["search", index, queries[0]],
                "search-1-report": ["search", index, queries[0], "--out", folder / "hits.html"],
                f"search-{len(queries)}": ["search", index, *queries, "--out", folder / "hits.tsv"],
            }
            for name, arguments in commands.items():
                elapsed, peak = command(arguments)
                yield row(f"interfaces/{system}/{size}/{name}", elapsed, peak_mb=peak)
            search = partial(Index(index).search, queries[0])
            yield row(f"interfaces/{system}/{size}/api-search-1", seconds(search, 3, 20))


def _repeated(split: Manifest, length: float, folder: Path) -> Path:
    folder.mkdir(parents=True)
    for k, clip in enumerate(itertools.cycle(split.recordings)):
        shutil.copyfile(clip.path, folder / f"{k:06}{Path(clip.path).suffix}")
        if (length := length - duration_of(clip)) <= 0:
            break
    return folder


def scale(workspace: Workspace) -> Iterator[Row]:
    """Searches of a `neural` index whose shards are copied until it holds 10 and 100 hours."""
    experiment = workspace.experiment("mboshi")
    [source] = workspace.make([f"{experiment}/neural/index"])
    query = Manifest.load(workspace.truth(experiment)[1]).queries[0].examples[0].path
    for hours in (10, 100):
        with TemporaryDirectory(dir=FOLDER) as scratch:
            folder = Path(scratch, "index")
            catalog = _grown(source, folder, hours)
            paths = [catalog.stream_paths(folder, shard) for shard in catalog.shards]
            archive = Archive({name: [p[name] for p in paths] for name in paths[0]})
            probe = Probe(archive.region(0, 50, 75))
            first_pass = partial(
                detect, archive, [probe], catalog.system.first_pass(), available_cores()
            )
            megabytes = sum(path.stat().st_size for path in folder.rglob("*")) / 1e6 / hours
            _forget(folder)
            yield row(
                f"scale/{hours}h/first-pass-from-disk",
                seconds(first_pass, 1),
                note=f"{megabytes:.0f} MB an hour",
            )
            yield row(f"scale/{hours}h/first-pass-cached", seconds(first_pass, 2))
            _forget(folder)
            elapsed, peak = command(["search", folder, query])
            yield row(f"scale/{hours}h/search-1-from-disk", elapsed, peak_mb=peak)


def _grown(source: Path, folder: Path, hours: float) -> Catalog:
    shutil.copytree(source, folder)
    catalog = Catalog.load(folder)
    left = 3600 * hours - sum(entry.duration for entry in catalog.entries())
    for old, entries in itertools.cycle(list(catalog.shards.items())):
        if left <= 0:
            break
        new = catalog.next_shard = max(catalog.shards) + 1
        catalog.shards[new] = [
            replace(e, clip=replace(e.clip, name=f"{new}/{e.clip.name}")) for e in entries
        ]
        for name, path in catalog.stream_paths(folder, new).items():
            shutil.copyfile(catalog.stream_paths(folder, old)[name], path)
        left -= sum(entry.duration for entry in entries)
    catalog.save(folder)
    return catalog


def _forget(folder: Path) -> None:
    """Take the index out of the page cache."""
    os.sync()
    for path in folder.rglob("*.h5"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
