"""What users wait for, start-up and all: the command line, the API and the workflow."""

import itertools
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import Row, command, row, seconds
from benchmarks.workspace import FOLDER, Workspace
from qbe_py import Index
from qbe_py.corpora.manifest import Manifest
from qbe_py.encoding.windows import duration_of

SIZES = {"1min": 60, "1h": 3600, "10h": 36_000}


def run(workspace: Workspace) -> Iterator[Row]:
    split = Manifest.load(workspace.truth(workspace.experiment("mboshi"))[1])
    queries = [query.examples[0].path for query in split.queries]
    for (size, length), system in itertools.product(SIZES.items(), ("light", "neural")):
        if (size, system) == ("10h", "neural"):
            continue  # It is ten times the hour. The case `search-large` searches more.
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
