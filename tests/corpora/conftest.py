import pytest

from qbe_py.corpora.demo import synthesise


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    root = tmp_path_factory.mktemp("demo")
    synthesise(root)
    return root
