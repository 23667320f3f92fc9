"""Kills, a full disk and a second writer, against real `qbe index` processes."""

import errno
import fcntl
import random
import resource
import signal
import subprocess
import sys
import time

import pytest

from qbe_py import Index, InputError
from qbe_py.index.catalog import DRAFT
from support.archives import copy_recordings

SMALL_SHARDS = (
    "import sys; from qbe_py.index import encoding; encoding.SHARD_SECONDS = 10;"
    "from qbe_py.cli.main import main; sys.exit(main())"
)


def start(audio, folder, **options):
    command = [
        sys.executable,
        "-P",
        "-c",
        SMALL_SHARDS,
        "index",
        audio,
        folder,
        "--system",
        "light",
    ]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def drafted(folder):
    return {path.stem for path in folder.glob("draft/*.h5")}


def wait_for(condition, process):
    while process.poll() is None and not condition():
        time.sleep(0.002)


def all_hits(folder, demo):
    return list(Index(folder).search(demo / "eval/queries", top="all"))


@pytest.fixture
def audio(demo, tmp_path):
    return copy_recordings(demo, tmp_path / "audio", 30)


@pytest.fixture
def expected(audio, demo, tmp_path):
    return all_hits(Index.build(audio, tmp_path / "clean", system="light").path, demo)


def test_kills_lose_nothing_that_was_finished(audio, demo, tmp_path, expected):
    folder, rng, finished = tmp_path / "index", random.Random(0), {}
    for shards in (0, 0, 1, 3, 5):
        process = start(audio, folder)
        wait_for(lambda n=shards: (folder / DRAFT).exists() and len(drafted(folder)) >= n, process)
        time.sleep(rng.uniform(0, 0.03 if shards else 0.8))
        process.kill()
        process.communicate()
        for shard in drafted(folder):
            status = (folder / f"streams/student-adapted/{shard}.h5").stat()
            assert finished.setdefault(shard, status.st_mtime_ns) == status.st_mtime_ns
        if not (folder / "index.json").exists():
            with pytest.raises(InputError, match="has not finished"):
                Index(folder)
    assert start(audio, folder).wait() == 0
    streams = folder.glob("streams/student-adapted/*.h5")
    assert finished and finished.items() <= {(s.stem, s.stat().st_mtime_ns) for s in streams}
    assert all_hits(folder, demo) == expected
    assert not [*folder.rglob("*partial")]


@pytest.mark.parametrize(("limit", "begun"), [(300, False), (1_000_000, False), (20_000, True)])
def test_a_full_disk_is_an_error_that_a_rerun_mends(audio, demo, tmp_path, expected, limit, begun):
    folder = tmp_path / "index"
    if begun:
        Index.build(audio, folder, system="light")
        (folder / "streams/student-adapted/2.h5").unlink()
    process = start(
        audio, folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    message = process.communicate()[1]
    assert process.returncode == 2 and "Traceback" not in message
    assert f"{folder}/" in message.splitlines()[-1] and "too large" in message
    with pytest.raises(InputError):
        all_hits(folder, demo)
    Index.build(audio, folder, system="light")
    assert sorted(all_hits(folder, demo)) == sorted(expected)


def test_a_second_writer_is_turned_away(audio, demo, tmp_path, expected):
    folder = tmp_path / "index"
    first = start(audio, folder)
    wait_for((folder / DRAFT).exists, first)
    first.send_signal(signal.SIGSTOP)
    try:
        with pytest.raises(InputError, match="another qbe is writing"):
            Index.build(audio, folder, system="light")
    finally:
        first.send_signal(signal.SIGCONT)
    assert first.wait() == 0
    assert all_hits(folder, demo) == expected


def test_an_index_is_written_where_the_file_system_has_no_locks(audio, demo, tmp_path, monkeypatch):
    def refuse(descriptor, operation):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(fcntl, "flock", refuse)
    assert len(Index.build(audio, tmp_path / "index", system="light").recordings) == 30
    min(audio.iterdir()).unlink()
    assert Index.build(audio, tmp_path / "index").summary.removed == 1
