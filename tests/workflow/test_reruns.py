import os
import random
import shutil
import signal
import subprocess
import time

import pytest

from qbe_py import Index
from support.workflow import command, planned, rows, snakemake

HITS = [f"results/mine/{system}/hits.tsv" for system in ("gmm", "fed", "light")]
MINE = {
    "experiments": {"mine": {"dev": None, "train": "dev"}},
    "systems": {"fed": {"like": "gmm", "feedback": {"threshold": -9}, "normalise": "z"}},
}


@pytest.fixture(scope="module")
def built(demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's a folder")
    shutil.copytree(demo, folder / "data/mine")
    snakemake(folder, *HITS, "results/mine/light/index", "results/mine/gmm/metrics.tsv", **MINE)
    return folder


def changed(**systems):
    return {**MINE, "systems": {**MINE["systems"], **systems}}


def test_a_second_run_does_nothing(built):
    assert "Nothing to be done" in snakemake(built, *HITS, **MINE)


def test_a_setting_reruns_only_what_depends_on_it(built):
    fed = MINE["systems"]["fed"]
    assert planned(built, *HITS, **changed(fed={**fed, "normalise": "range"})) == {
        "mine/fed/hits.tsv"
    }
    searches = {
        "mine/detections/eval/gmm-KEY/eval/0.0.h5",
        "mine/rescored/eval/gmm-KEY/0.h5",
        "mine/gmm/hits.tsv",
        "mine/fed/hits.tsv",
    }
    assert planned(built, *HITS, **changed(gmm={"band": 0.2})) == searches
    streams = {
        "mine/models/dev/gmm.h5",
        "mine/streams/eval/gmm/0.h5",
        "mine/streams/eval/gmm/queries.h5",
    }
    assert planned(built, *HITS, **MINE, tokenizers={"gmm": {"seed": 1}}) == searches | streams


def test_new_labels_rerun_only_the_scoring(built):
    words = built / "data/mine/eval/words.ctm"
    words.write_text("\n".join(words.read_text().splitlines()[1:]))
    assert planned(built, *HITS, "results/mine/gmm/metrics.tsv", **MINE) == {
        "mine/manifests/eval/reference.json",
        "mine/gmm/metrics.tsv",
    }


def test_the_workflows_index_gives_the_workflows_hits_and_can_be_updated(built, tmp_path):
    shutil.copytree(built / "results/mine/light/index", tmp_path / "index")
    index = Index.build(built / "data/mine/eval/audio", tmp_path / "index")
    assert index.summary.unchanged == 72
    index.search(built / "data/mine/eval/queries", top="all").save(tmp_path / "hits.tsv")
    ours, theirs = (
        sorted(path.read_text().splitlines()) for path in (tmp_path / "hits.tsv", built / HITS[2])
    )
    assert ours == theirs


def test_kills_shards_and_threads_do_not_change_the_results(built, tmp_path):
    config, rng = (
        {**MINE, "data": str(built / "data"), "shards": 3, "query_shards": 2},
        random.Random(0),
    )
    for finished in (3, 12):
        run = command(tmp_path, *HITS, "--nolock", "--rerun-incomplete", **config)
        process = subprocess.Popen(run, stderr=subprocess.DEVNULL, start_new_session=True)
        while process.poll() is None and len([*tmp_path.glob("results/**/*.h5")]) < finished:
            time.sleep(0.02)
        time.sleep(rng.uniform(0, 0.5))
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    oldest = min((path.stat().st_mtime_ns, path) for path in tmp_path.glob("results/**/*.h5"))
    snakemake(tmp_path, *HITS, "--nolock", "--rerun-incomplete", cores=6, **config)
    assert oldest[1].stat().st_mtime_ns == oldest[0]
    for path in HITS:
        assert rows(tmp_path / path) == rows(built / path)


def test_damaged_artifacts_are_made_again(built):
    expected = rows(built / HITS[0])
    stream = built / "results/mine/streams/eval/gmm/0.h5"
    os.truncate(stream, stream.stat().st_size // 2)
    # A flipped bit, with the file's size and time as they were.
    [hits] = built.glob("results/mine/detections/eval/gmm-*/eval/0.0.h5")
    status, whole = hits.stat(), hits.read_bytes()
    hits.write_bytes(whole[:-1] + bytes([whole[-1] ^ 1]))
    os.utime(hits, ns=(status.st_atime_ns, status.st_mtime_ns))
    (built / HITS[0]).write_text("edited")
    message = snakemake(built, HITS[0], **MINE)
    assert "gmm/0.h5 is damaged" in message and "0.0.h5 is damaged" in message
    assert rows(built / HITS[0]) == expected
    assert [path.read_text() for path in built.glob(f"{HITS[0]}.*.bak")] == ["edited"]
