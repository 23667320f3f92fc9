"""A search in the page of `qbe serve`, beside the same search through the API."""

import re
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.filler import grow
from benchmarks.timing import Row, row, seconds
from benchmarks.workspace import FOLDER, Workspace
from qbe_py import Index
from qbe_py.corpora.manifest import Manifest

HOURS = 10
QUERIES = 7
RUNS = 3
_SEARCH_AGAIN = """() => new Promise((resolve) => {
  const start = performance.now();
  const done = () => resolve((performance.now() - start) / 1000);
  new MutationObserver(done).observe(document.querySelector("#hits"), {childList: true});
  document.querySelector("#search-again").click();
})"""
"""The seconds from the click until the new rows are laid out. Their pictures follow."""


def run(workspace: Workspace) -> Iterator[Row]:
    if not shutil.which("chromium"):
        print("No case `serve`: it needs Chromium")
        return
    experiment = workspace.experiment("mboshi")
    [real] = workspace.make([f"{experiment}/neural/index"])
    queries = Manifest.load(workspace.truth(experiment)[1]).queries
    with TemporaryDirectory(dir=FOLDER) as scratch:
        grow(real, Path(scratch, "index"), HOURS)
        files = [query.examples[0].path for query in queries[:: len(queries) // QUERIES][:QUERIES]]
        yield compare(Path(scratch, "index"), files)


def compare(folder: Path, queries: Sequence[str]) -> Row:
    """The median over the queries of the best of a few runs, which take turns."""
    from playwright.sync_api import sync_playwright

    index, in_page, in_api = Index(folder), [], []
    index.search(queries[0])
    with _serving(folder) as address, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(address, wait_until="networkidle")
        for query in queries:
            page.locator("#choose-files").set_input_files(query)
            with page.expect_response("**/search"):
                page.locator("#files .primary").click()
            turns = []
            for _ in range(RUNS):
                page.wait_for_timeout(300)  # For the last search's pictures.
                api = seconds(partial(index.search, query), 1)
                turns.append((page.evaluate(_SEARCH_AGAIN), api))
            in_page.append(min(ours for ours, _ in turns))
            in_api.append(min(theirs for _, theirs in turns))
    ours, theirs = statistics.median(in_page), statistics.median(in_api)
    note = f"{index.seconds / 3600:.0f} h: the page takes {ours / theirs:.2f} times as long"
    return row("serve", ours, "Index.search", theirs, note=note)


@contextmanager
def _serving(index: Path) -> Iterator[str]:
    """Runs the command, and gives its address."""
    command = [sys.executable, "-m", "qbe_py", "serve", index, "--port", "0", "--no-browser"]
    command += ["--marks", index.with_name("marks.sqlite")]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()
