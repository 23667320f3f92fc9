import pytest

from qbe_py import Index
from qbe_py.index import builder
from support.archives import copy_recordings


@pytest.fixture(autouse=True)
def small_shards(monkeypatch):
    monkeypatch.setattr(builder, "SHARD_SECONDS", 10)


@pytest.fixture
def audio(demo, tmp_path):
    return copy_recordings(demo, tmp_path / "audio", 8)


@pytest.fixture(scope="session")
def index(demo, tmp_path_factory):
    return Index.build(demo / "eval/audio", tmp_path_factory.mktemp("index"), system="light")
