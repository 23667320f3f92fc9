import shutil

import pytest

from qbe_py import Index
from qbe_py.cli.main import main
from qbe_py.index import upkeep
from qbe_py.search import candidates, coarse
from support.archives import copy_recordings


def best(index, demo, **options):
    return [hit[:4] for hit in index.search(demo / "eval/queries", top=1, **options)]


def count_as_large(monkeypatch):
    monkeypatch.setattr(coarse, "LEAST_SECONDS", 1)
    monkeypatch.setattr(candidates, "FEWEST", 16)
    monkeypatch.setattr(upkeep, "MOST_SMALL_SHARDS", 2)
    monkeypatch.setattr(upkeep, "PACKED_SECONDS", 60)


@pytest.fixture
def small(index, tmp_path):
    """A copy of an index that was built as a small one, and whose recordings are away."""
    folder = shutil.copytree(index.path, tmp_path / "index")
    catalog = (folder / "index.json").read_text()
    (folder / "index.json").write_text(catalog.replace("eval/audio", "eval/away"))
    return folder


def test_a_large_index_is_packed_and_an_open_one_outlasts_that(demo, tmp_path, monkeypatch):
    audio = copy_recordings(demo, tmp_path / "audio", 20)
    before = Index.build(audio, tmp_path / "index", system="light")
    count_as_large(monkeypatch)
    after = Index.build(audio, before.path)
    assert len(after._archive.shards) < len(before._archive.shards) / 2
    assert len([*after.path.glob("coarse/*")]) == len(after._archive.shards)
    everything = [sorted(own.search(demo / "eval/queries", top="all")) for own in (before, after)]
    assert everything[0] == everything[1]


def test_an_index_gains_a_coarse_stream_without_its_audio(small, demo, monkeypatch):
    expected = best(Index(small), demo)
    assert not (small / "coarse").exists()
    count_as_large(monkeypatch)
    assert best(Index(small), demo, exhaustive=True) == expected and not (small / "coarse").exists()
    quick = best(Index(small), demo)
    assert sum(a[:2] == b[:2] for a, b in zip(quick, expected, strict=True)) >= 0.75 * len(expected)
    min(small.glob("coarse/*")).write_bytes(b"damaged")
    assert main(["index", str(small)]) == 0
    assert len(best(Index(small), demo)) == len(expected)
