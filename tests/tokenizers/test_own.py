import sys

import pytest

from qbe_py.config import Config
from qbe_py.errors import InputError
from qbe_py.tokenizers.graph import UnvouchedError, parse_graph, settings_of

CODE = """
from pathlib import Path

from qbe_py.tokenizers.base import Tokenizer

Path(__file__).with_name("ran").touch()


class Mine(Tokenizer, frozen=True, kw_only=True):
    size: int = 3

    def encoder(self, model):
        IMPORT
        return GAIN
"""
LAYOUTS = {
    "mine.py:Mine": ("mine.py", "gains.py", "from gains import GAIN"),
    "lab.mine:Mine": ("lab/mine.py", "lab/deep/gains.py", "from .deep.gains import GAIN"),
}


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in [name for name in sys.modules if name.split(".")[0] in ("lab", "gains")]:
        del sys.modules[name]


def write(folder, kind):
    """A config that names the tokenizer, and the helper module that the tokenizer imports."""
    main, helper, statement = LAYOUTS[kind]
    (folder / helper).parent.mkdir(parents=True, exist_ok=True)
    (folder / main).write_text(CODE.replace("IMPORT", statement))
    (folder / helper).write_text("GAIN = 1")
    (folder / "mine.yaml").write_text(f"tokenizers: {{mine: {{type: '{kind}', size: 5}}}}")
    return folder / "mine.yaml", folder / helper


@pytest.mark.parametrize("kind", LAYOUTS)
def test_code_is_found_from_the_configs_folder_and_stored_without_it(tmp_path, kind):
    config, _ = write(tmp_path / "a folder", kind)
    tokenizer = Config.load(config).graph()["mine"]
    assert tokenizer.encoder({}) == 1
    assert (settings_of(tokenizer)["type"], tokenizer.size) == (kind, 5)


@pytest.mark.parametrize("kind", LAYOUTS)
def test_an_edit_to_imported_code_is_a_new_version_and_one_to_other_code_is_not(tmp_path, kind):
    config, helper = write(tmp_path, kind)
    before = Config.load(config).graph()["mine"]
    before.encoder({})
    helper.with_name("unrelated.py").write_text("GAIN = 3")
    assert Config.load(config).graph()["mine"] == before
    helper.write_text("GAIN = 20")
    after = Config.load(config).graph()["mine"]
    assert after.version != before.version and after.encoder({}) == 20


def test_the_same_code_in_another_folder_is_the_same_version(tmp_path):
    configs = [write(tmp_path / folder, "mine.py:Mine")[0] for folder in "ab"]
    assert len({Config.load(config).graph()["mine"].version for config in configs}) == 1


def test_a_package_on_the_path_is_found(tmp_path):
    config, _ = write(tmp_path / "site-packages", "lab.mine:Mine")
    sys.path.append(str(config.parent))
    assert Config.load(config.rename(tmp_path / "mine.yaml")).graph()["mine"].encoder({}) == 1


@pytest.mark.parametrize("kind", ["mine.py:Mine", "{folder}/mine.py:Mine", "mine:Mine"])
def test_stored_settings_never_run_the_code_that_they_name(tmp_path, monkeypatch, kind):
    write(tmp_path, "mine.py:Mine")
    monkeypatch.chdir(tmp_path)
    sys.path.append(str(tmp_path))
    stored = {"mine": {"type": kind.format(folder=tmp_path)}}
    for authority in (None, Config.load().graph()):
        with pytest.raises(UnvouchedError, match="--config"):
            parse_graph(stored, authority)
    assert not (tmp_path / "ran").exists()


def test_the_users_config_vouches_for_its_own_code_alone(tmp_path):
    graph = Config.load(write(tmp_path, "mine.py:Mine")[0]).graph()
    assert parse_graph({"mine": settings_of(graph["mine"])}, graph) == {"mine": graph["mine"]}
    with pytest.raises(UnvouchedError):
        parse_graph({"mine": {"type": "theirs.py:Mine"}}, graph)


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("type: 'nine.py:Mine'", "nine.py: no such file"),
        ("type: 'mine.py:Mime'", "named `Mime`. There are: Mine"),
        ("type: 'mine.py:Path'", "no subclass of Tokenizer named `Path`"),
        ("type: 'mine.py:Mine', sise: 1", "no setting `sise`. Did you mean `size`"),
        ("type: 'absent.module:Mine'", "No module named 'absent'"),
        ("type: 'broken.py:Mine'", "broken.py, line 2: .*ZeroDivisionError"),
        ("type: mine.py", "FILE.py:Class"),
    ],
)
def test_a_mistake_is_named(tmp_path, entry, message):
    config, _ = write(tmp_path, "mine.py:Mine")
    (tmp_path / "broken.py").write_text("\n1 / 0")
    config.write_text(f"tokenizers: {{mine: {{{entry}}}}}")
    with pytest.raises(InputError, match=message):
        Config.load(config)
