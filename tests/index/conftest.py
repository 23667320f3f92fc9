import pytest

from qbe_py import Index
from qbe_py.index import encoding
from support.archives import copy_recordings


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(encoding, "SHARD_SECONDS", 10)


@pytest.fixture
def encoded(monkeypatch):
    """The names of the recordings that have been encoded since the list was last cleared."""
    names, dump = [], encoding.dump

    def noting(pipeline, durations, *rest):
        names.extend(clip.name for clip in durations)
        return dump(pipeline, durations, *rest)

    monkeypatch.setattr(encoding, "dump", noting)
    return names


@pytest.fixture
def audio(demo, tmp_path):
    return copy_recordings(demo, tmp_path / "audio", 8)


@pytest.fixture(scope="session")
def index(demo, tmp_path_factory):
    return Index.build(demo / "eval/audio", tmp_path_factory.mktemp("index"), system="light")
