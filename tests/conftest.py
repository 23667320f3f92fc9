import logging
from pathlib import Path

import pytest
from hypothesis import settings

from qbe_py.corpora.demo import synthesise

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """Real speech and reference outputs, which are not part of the repository."""
    path = Path(__file__).resolve().parents[2] / "shared"
    if not path.is_dir():
        pytest.skip("needs ../shared")
    return path


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The synthetic corpus, which tests must not change."""
    root = tmp_path_factory.mktemp("demo")
    synthesise(root)
    return root


@pytest.fixture(autouse=True)
def untouched_logger():
    """A command sets up the logger for its process, which later tests share."""
    yield
    logger = logging.getLogger("qbe_py")
    logger.handlers = []
    logger.setLevel(logging.NOTSET)


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("QBE_CACHE", str(tmp_path_factory.mktemp("cache")))
