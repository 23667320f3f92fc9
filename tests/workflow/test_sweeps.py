import pytest

from qbe_py.config import Config
from qbe_py.errors import InputError
from qbe_py.stages.plan import Plan
from qbe_py.stages.sweeps import candidates


def load(tmp_path, sweep):
    (tmp_path / "mine.yaml").write_text(f"sweeps: {{s: {sweep}}}")
    return Config.load(tmp_path / "mine.yaml")


def test_a_changed_tokenizer_renames_those_that_stand_on_it_and_no_other(tmp_path):
    usual = Config.load().graph()["vtln"].seed
    config = load(tmp_path, f"{{system: matrix-3, tokenizers: {{vtln: {{seed: [{usual}, 7]}}}}}}")
    same, changed = candidates(config, "mboshi", "s")
    assert same.system == config.system("matrix-3")
    gmm, asm, cz = changed.system.streams
    assert gmm.startswith("gmm-") and asm.startswith("asm-") and cz == "cz"
    [vtln] = changed.tokenizers[gmm].inputs()
    assert changed.tokenizers[vtln].seed == 7 and changed.values == {"vtln.seed": "7"}


def test_systems_nested_settings_and_lists_are_all_swept(tmp_path):
    settings = "{weights: [[1, 2], [2, 1]], feedback: {threshold: [-3, -2], examples: 5}}"
    config = load(tmp_path, f"{{system: [matrix-2, score-2], settings: {settings}}}")
    found = candidates(config, "mboshi", "s")
    assert len({each.system for each in found}) == 8
    last = found[-1].system
    assert (last.combination, last.weights, last.feedback.examples) == ("score", (2, 1), 5)
    assert found[-1].values == {
        "like": "score-2",
        "weights": "[2,1]",
        "feedback.threshold": "-2",
        "feedback.examples": "5",
    }


@pytest.mark.parametrize(
    ("sweep", "message"),
    [
        ("{system: gmm, settings: {bnad: [0.1]}}", "`bnad`. Did you mean `band`"),
        ("{system: gmm, settings: {band: [0.1, 7]}}", "sweep s, at .*band: 7"),
        ("{system: gmm, settings: {band: []}}", "has 0 combinations"),
        ("{system: gmm, tokenizers: {asm: {units: [8]}}}", "does not use the tokenizer asm"),
        (f"{{system: gmm, settings: {{band: {[0.1] * 40}, prune: {[0.1] * 40}}}}}", "1,600"),
    ],
)
def test_a_mistake_is_named(tmp_path, sweep, message):
    with pytest.raises(InputError, match=message):
        candidates(load(tmp_path, sweep), "mboshi", "s")


def test_a_winner_is_never_chosen_on_eval():
    plan = Plan({"tokenizers": {}, "systems": {}, "experiments": {"x": {"dev": None}}})
    with pytest.raises(InputError, match="no dev split to choose on"):
        plan.choosing_site("x", "s")
