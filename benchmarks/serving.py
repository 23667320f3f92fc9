"""A search in the page of `qbe serve`, beside the same search through the API."""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.filler import grow
from benchmarks.timing import Row, row, seconds
from benchmarks.workspace import FOLDER, Workspace
from qbe_py import Index
from qbe_py.corpora.manifest import Manifest

HOURS = 10
QUERIES = 7
RUNS = 5
_PAUSE_MS = 200
_SEARCH_AGAIN = """() => new Promise((resolve) => {
  performance.clearResourceTimings();
  const start = performance.now();
  const done = () => {
    const [{responseEnd}] = performance.getEntriesByName(new URL("api/search", location).href);
    resolve([responseEnd, performance.now()].map((time) => (time - start) / 1000));
  };
  new MutationObserver(done).observe(document.querySelector("#hits"), {childList: true});
  document.querySelector("#search-again").click();
})"""
"""The seconds from the click until the page has the hits, and until it has laid out their rows."""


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
        yield from compare(Path(scratch, "index"), files)


def compare(folder: Path, queries: Sequence[str]) -> Iterator[Row]:
    """The median over the queries of the best of a few runs, which take turns."""
    from playwright.sync_api import sync_playwright

    index, best = Index(folder), []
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
                # Each waits for the other's pictures to be drawn, and its threads to sleep.
                page.wait_for_timeout(_PAUSE_MS)
                api = seconds(partial(index.search, query), 1)
                page.wait_for_timeout(_PAUSE_MS)
                turns.append([api, *page.evaluate(_SEARCH_AGAIN)])
            best.append(np.min(turns, axis=0))
    api, answered, drawn = np.median(best, axis=0).tolist()
    for case, ours in (("serve", drawn), ("serve/answer", answered)):
        note = f"{index.seconds / 3600:.0f} h: {ours / api:.2f} times as long"
        yield row(case, ours, "Index.search", api, note=note)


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
