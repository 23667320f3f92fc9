import runpy

import jsonschema
import pytest
import yaml

from qbe_py.config import WORKFLOW, Config
from qbe_py.errors import InputError


def load(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    return Config.load(tmp_path / "mine.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shard: 3", "no setting `shard`. Did you mean `shards`"),
        ("tokenizers: {gmm: {component: 3}}", "tokenizer gmm: no setting `component`"),
        ("tokenizers: {gmm: {components: 0}}", "tokenizer gmm: .* >= 1 - at `components`"),
        ("tokenizers: {x: {type: gm}}", "tokenizer x: no `type` named `gm`. Did you mean `gmm`"),
        ("tokenizers: {x: {type: gmm, input: y}}", "no tokenizer named `y`"),
        ("tokenizers: {x: {type: gmm, input: x}}", "stand on each other"),
        ("systems: {gmm: {dtw: fast}}", "system gmm: .*'fast' - at `dtw`"),
        ("systems: {gmm: {weights: [1, 2]}}", "system gmm: .*streams and 2 weights"),
        ("systems: {x: {like: gmm, feedback: {treshold: 1}}}", "system x: .*`treshold`"),
        ("systems: {x: {like: y}, y: {like: x}}", "circle"),
        ("systems: {models: {like: gmm}}", "`models`"),
        ("systems: {a/b: {like: gmm}}", "a/b"),
        ("experiments: {x: {system: [gmm]}}", "experiment x: no setting `system`"),
        ("experiments: {x: {systems: [gmn]}}", "no system named `gmn`. Did you mean `gmm`"),
        ("experiments: {x: {corpus: {layot: timit}}}", "`layot`"),
        ("experiments: {x: {tokenizers: {gmm: {size: 1}}}}", "`size`"),
        ("experiments: {x: {dev: eval}}", "dev: null"),
        ("systems: {}\nshards: 1\nsystems: {}", "line 3 gives `systems` a second time"),
        ("sweeps: {gmm: {system: asm}}", "sweep gmm: a system has that name too"),
        ("systems: [", "mine.yaml: not valid YAML"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_changes_reach_the_systems_that_are_like_the_changed_one(tmp_path):
    config = load(
        tmp_path,
        "\ufeffsystems: {gmm: {prune: 1e-3}}\n"
        "experiments: {x: {overrides: {matrix-8: {band: 0.1}}}}",
    )
    assert config.system("matrix-8+prf").prune == 0.001
    assert config.system("matrix-8+prf", "x").band == 0.1 != config.system("matrix-8+prf").band


def test_entries_may_share_settings_by_yaml_merges(tmp_path):
    text = "systems:\n a: &a {like: gmm, band: 0.1}\n b: &b {<<: *a, band: 0.2}\n c: {<<: *b}"
    assert load(tmp_path, text).system("c").band == 0.2


def test_the_schema_for_editors_is_current_and_takes_the_config():
    schema = yaml.safe_load((WORKFLOW / "workflow/schemas/config.schema.yaml").read_text())
    assert schema == runpy.run_path(WORKFLOW / "tools/schema.py")["schema"]()
    jsonschema.validate(yaml.safe_load((WORKFLOW / "config.yaml").read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"tokenizers": {"gmm": {"componets": 3}}}, schema)
