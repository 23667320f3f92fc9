"""The keys and values that stand in for the silence after a clip."""

import hashlib

import numpy as np
import pytest

from qbe_py.tokenizers import neural
from qbe_py.tokenizers.neural import Neural, hub, onnx_backend, tail
from qbe_py.tokenizers.neural.checkpoint import Checkpoint
from qbe_py.tokenizers.neural.quantisation import calibration_clips
from qbe_py.tokenizers.neural.spectrogram import log_mel
from support.excerpts import excerpt
from support.whisper import WIDTH, write_whisper

SMALL = hub.PINNED["openai/whisper-small"]
WORD = calibration_clips()[0]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr(tail, "FOLDER", tmp_path)
    return write_whisper(tmp_path / "whisper")


def give_a_tail(folder):
    keys, values = np.random.default_rng(0).normal(0, 2, (2, 2, 5, WIDTH))
    np.savez(tail.tail_path(Checkpoint(str(folder)).digest()), keys=keys, values=values)


def encoded(folder, **settings):
    return Neural(model=str(folder), layers=(1, 2), **settings).encoder({})(excerpt(WORD))


def error(frames, right):
    return np.linalg.norm(frames - right) / np.linalg.norm(right)


def test_a_model_with_no_tail_is_padded_as_before(folder):
    np.testing.assert_array_equal(encoded(folder, silent_tail=True), encoded(folder))


def test_a_tail_is_heard_only_if_asked_for_and_survives_int8(folder):
    before = encoded(folder, padding_seconds=0)
    give_a_tail(folder)
    np.testing.assert_array_equal(encoded(folder, padding_seconds=0), before)
    tailed = {"silent_tail": True, "padding_seconds": 0}
    exact = encoded(folder, **tailed, precision="float32")
    assert error(encoded(folder, **tailed), exact) < 0.05 < 0.2 < error(before, exact)


def test_torch_hears_the_same_tail(folder, monkeypatch):
    pytest.importorskip("transformers")
    give_a_tail(folder)
    on_onnx = encoded(folder, silent_tail=True, precision="float32")
    monkeypatch.setattr(neural, "_has_gpu", lambda: True)
    assert error(encoded(folder, silent_tail=True, precision="float32"), on_onnx) < 1e-3


def test_the_shipped_tail_is_the_one_that_indexes_were_built_with():
    digest = hashlib.sha256(tail.tail_path(SMALL.sha256).read_bytes()).hexdigest()
    assert digest == "e83dd1717a173ea955922c80aab1e642c3c0b0c789f38ee9414b42d3f2e87eb6"


def test_the_shipped_tail_brings_a_word_near_to_its_frames_in_a_whole_window():
    if not hub.cached_file(SMALL.name, "model.safetensors", SMALL.revision):
        pytest.skip("whisper-small is not in the cache")

    def last_layer(mel, with_tail):
        plan = onnx_backend.Plan(Checkpoint(SMALL.name), (8, 9, 10), True, with_tail)
        onnx_backend.load_network(plan)
        [hidden] = onnx_backend._shared_session(plan.folder()).run(None, {"mel": mel})
        word = hidden[10 : len(WORD) // 320 - 10, -768:]
        return word - np.median(word, axis=0)

    mel = log_mel(WORD, 80)
    whole = last_layer(
        np.pad(mel, ((0, 3000 - len(mel)), (0, 0)), constant_values=mel.min()), False
    )
    assert error(last_layer(mel, True), whole) < 0.6 * error(last_layer(mel, False), whole)
