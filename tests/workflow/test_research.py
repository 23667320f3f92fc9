"""A researcher's tokenizer, swept, compared and indexed with `qbe run` from an empty folder."""

import shutil
import subprocess
import sys

import pytest

from qbe_py import Index, InputError
from qbe_py.cli.main import main
from qbe_py.evaluation.hits_file import read_hits
from qbe_py.stages.retracing import Origin
from support.workflow import rows

TOKENIZER = """
import numpy as np
from bands import log_bands

from qbe_py.tokenizers.base import Count, Distance, Tokenizer


class Bands(Tokenizer, frozen=True, kw_only=True):
    distance: Distance = "cosine"
    bands: Count = 20

    def encoder(self, model):
        def encode(excerpt):
            frames = log_bands(excerpt.samples(8000), self.bands)
            return (frames - frames.mean(axis=1, keepdims=True)).astype(np.float32)

        return encode
"""
HELPER = """
import numpy as np


def log_bands(samples, count):
    frames = np.lib.stride_tricks.sliding_window_view(np.pad(samples, 60), 200)[::80]
    power = np.abs(np.fft.rfft(frames * np.hanning(200))) ** 2
    return np.log(1e-4 + np.stack([b.sum(1) for b in np.array_split(power, count, 1)], 1))
"""
CONFIG = """
shards: 1
tokenizers:
  bands: {type: "bands_tokenizer.py:Bands"}
systems:
  mine: {streams: [bands]}
sweeps:
  tuned:
    system: mine
    settings: {normalise: [none, z]}
    tokenizers: {bands: {bands: [2, 20]}}
experiments:
  trial: {corpus: {root: ROOT}, systems: [mine, tuned]}
"""


def qbe(folder, *arguments, status=0):
    words = [sys.executable, "-P", "-m", "qbe_py", *map(str, arguments)]
    done = subprocess.run(words, capture_output=True, text=True, cwd=folder)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def run(folder, *arguments, status=0):
    return qbe(folder, "run", *arguments, "--configfile", "lab/mine.yaml", status=status)


@pytest.fixture(scope="module")
def built(demo, tmp_path_factory):
    """The folder, and the finished process that made its results."""
    folder = tmp_path_factory.mktemp("research")
    (folder / "lab").mkdir()
    (folder / "lab/bands_tokenizer.py").write_text(TOKENIZER)
    (folder / "lab/bands.py").write_text(HELPER)
    (folder / "lab/mine.yaml").write_text(CONFIG.replace("ROOT", str(demo)))
    targets = ["results/trial.tsv", "results/trial/tuned.tsv", "results/trial/tuned/index"]
    return folder, run(folder, *targets)


def test_a_run_shows_progress_and_ends_with_the_table(built):
    folder, done = built
    assert "jobs done" in done.stderr and len((done.stdout + done.stderr).splitlines()) < 50
    mine = rows(folder / "results/trial.tsv")[0]
    assert ["mine", mine["map"]] in [line.split()[:2] for line in done.stdout.splitlines()]
    assert "speech: synthetic" in done.stdout


def test_a_sweep_is_chosen_on_dev_and_only_its_winner_is_run_on_eval(built):
    results = built[0] / "results/trial"
    table = rows(results / "tuned.tsv")
    assert [(row["normalise"], row["bands.bands"]) for row in table] == [
        (normalise, bands) for normalise in ("none", "z") for bands in ("2", "20")
    ]
    best = max(table, key=lambda row: float(row["dev_map"]))
    assert [row for row in table if row["chosen"]] == [row for row in table if row["map"]] == [best]
    assert best["bands.bands"] == "20" and float(best["map"]) > 0.3
    mine, tuned = rows(results.with_suffix(".tsv"))
    assert (tuned["map"], tuned["bands.bands"]) == (best["map"], "20") == (mine["map"], "20")
    # Four candidates and a system share two tokenizers and two first passes.
    assert len([*results.glob("streams/dev/*")]) == len([*results.glob("detections/dev/*")]) == 2
    assert [path.name for path in results.glob("streams/eval/*")] == ["bands"]


def test_two_systems_are_compared_by_their_folders(built):
    printed = qbe(built[0], "compare", "results/trial/mine", "results/trial/tuned").stdout
    expected = rows(built[0] / "results/trial.tsv")[0]["map"]
    assert printed.splitlines()[1].split() == ["map", expected, expected, *["0.0000"] * 3, "1.0000"]


def test_inspect_lists_hits_and_draws_the_path_that_gave_the_score(built, tmp_path, capsys):
    table = built[0] / "results/trial/mine/hits.tsv"
    [stored] = built[0].glob("results/trial/detections/eval/*/eval/0.0.h5")
    last = read_hits(table).row(-1, named=True)
    assert Origin.of(table).match(last).cost == pytest.approx(-last["score"], abs=1e-3)
    for file in (table, stored):
        picture = tmp_path / f"{file.name}.png"
        options = ["--query", last["query"], "--recording", last["recording"], "--plot", picture]
        assert main(["inspect", *map(str, [file, *options])]) == 0
        listed = capsys.readouterr().out.splitlines()[-1].split()
        assert listed[:4] == [last["query"], "1", last["recording"], f"{last['start']:.2f}"]
        assert picture.read_bytes().startswith(b"\x89PNG")

        assert main(["inspect", shutil.copy(file, str(tmp_path)), "--plot", str(picture)]) == 2
        printed = capsys.readouterr()
        assert "864 hits of 12 queries in 72 recordings" in printed.out
        assert "where the workflow wrote it" in printed.err


def test_an_index_runs_its_tokenizer_only_for_a_config_that_names_it(built, demo):
    index, config = built[0] / "results/trial/tuned/index", built[0] / "lab/mine.yaml"
    with pytest.raises(InputError, match="--config"):
        Index(index)
    best = rows(built[0] / "results/trial/mine/hits.tsv")[0]
    [query] = (demo / "eval/queries").glob(f"{best['query']}.*")
    found = qbe(built[0], "search", index, query, "--config", config).stdout
    assert found.splitlines()[1].split()[2] == best["recording"]


def test_a_damaged_table_is_made_again(built):
    table = built[0] / "results/trial.tsv"
    whole = table.read_text()
    table.write_text(whole[:20])
    assert "results/trial.tsv is damaged" in run(built[0], "results/trial.tsv").stderr
    assert table.read_text() == whole


def test_an_edit_reruns_the_tokenizer_and_a_failure_shows_its_cause(built):
    folder, helper = built[0], built[0] / "lab/bands.py"
    helper.write_text(HELPER.replace("1e-4", "no_such_name"))
    message = run(folder, "results/trial/mine/hits.tsv", status=1).stderr
    assert "bands.py" in message and "NameError: name 'no_such_name'" in message
    assert message.count("A job failed") <= 2 and len(message.splitlines()) < 70
