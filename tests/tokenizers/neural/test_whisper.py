"""Whisper on ONNX Runtime. None of this needs torch."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save_file

from qbe_py.errors import InputError
from qbe_py.tokenizers.neural import Neural, onnx_backend, overlapping
from qbe_py.tokenizers.neural.quantisation import quantised
from support.excerpts import excerpt
from support.whisper import own_caches, whisper_tensors, write_whisper  # noqa: F401

RNG = np.random.default_rng(0)
SPEECH = excerpt(RNG.normal(size=16000) * np.repeat(RNG.uniform(0, 0.1, 10), 1600))


@pytest.fixture
def folder(tmp_path):
    return write_whisper(tmp_path / "whisper")


def whisper(folder, **settings):
    return Neural(model=str(folder), layers=(1, 2), **settings)


def encoded(folder, **settings):
    return whisper(folder, **settings).encoder({})(SPEECH)


def test_int8_is_near_float32_in_spite_of_outlying_channels(folder):
    exact = encoded(folder, precision="float32")
    assert (
        0 < np.linalg.norm(encoded(folder) - exact) < 0.05 * np.linalg.norm(exact)
    )  # 0.37 unbalanced


@given(st.integers(1, 40), st.integers(0, 1000))
def test_no_pair_of_weights_can_saturate_sixteen_bits(inputs, seed):
    weight = np.random.default_rng(seed).standard_t(3, (inputs, 50)).astype(np.float32)
    weight[:, 0], weight[:, 1] = 1, 0
    levels, scales = quantised(weight)
    assert (np.abs(levels * scales - weight) <= 0.501 * scales).all()
    for start in range(0, inputs, 2):
        pair = levels[start : start + 2].astype(int)
        assert 255 * pair.clip(min=0).sum(axis=0).max() < 2**15
        assert 255 * pair.clip(max=0).sum(axis=0).min() >= -(2**15)


@pytest.mark.parametrize("name", ["encoder.onnx", "encoder.weights"])
@pytest.mark.parametrize("size", [None, 0, 1000])
def test_a_damaged_graph_is_built_again(folder, tmp_path, name, size):
    right = encoded(folder)
    onnx_backend._shared_session.cache_clear()
    [path] = (tmp_path / "assets").rglob(name)
    path.unlink() if size is None else os.truncate(path, size)
    np.testing.assert_array_equal(encoded(folder), right)


def test_threads_that_start_together_build_one_graph(folder, caplog):
    with caplog.at_level("INFO", "qbe_py"), ThreadPoolExecutor(4) as pool:
        results = list(pool.map(encoded, [folder] * 4))
    assert caplog.text.count("Preparing") == 1
    np.testing.assert_array_equal(results, [results[0]] * 4)


def test_a_cache_that_cannot_be_written_only_costs_time(folder, monkeypatch, tmp_path, caplog):
    with monkeypatch.context() as patch:
        patch.setattr(os, "access", lambda path, mode: False)
        frames = encoded(folder)
    assert "HF_ASSETS_CACHE" in caplog.text and not list(tmp_path.rglob("*.onnx"))
    np.testing.assert_array_equal(frames, encoded(folder))


def test_the_digest_and_the_graph_follow_the_weights_and_not_their_path(folder, tmp_path):
    digest, frames = whisper(folder).weights_digest(), encoded(folder)
    assert digest == hashlib.sha256((folder / "model.safetensors").read_bytes()).hexdigest()
    assert whisper(shutil.copytree(folder, tmp_path / "copy")).weights_digest() == digest
    write_whisper(folder, whisper_tensors(seed=1))
    assert whisper(folder).weights_digest() != digest
    assert not np.allclose(encoded(folder), frames, atol=0.1)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_shards_of_half_precision_are_read(folder, tmp_path, dtype):
    sharded, tensors = write_whisper(tmp_path / "sharded"), whisper_tensors()
    (sharded / "model.safetensors").unlink()
    places = {name: f"{k % 2}.safetensors" for k, name in enumerate(tensors)}
    for shard in set(places.values()):
        own = {name: tensors[name].astype(dtype) for name in tensors if places[name] == shard}
        save_file(own, sharded / shard)
    (sharded / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
    np.testing.assert_allclose(encoded(sharded), encoded(folder), atol=0.2)


def test_a_bad_checkpoint_is_refused_with_its_cause(folder):
    tensors = whisper_tensors()
    del tensors["model.encoder.layers.1.fc1.bias"]
    with pytest.raises(InputError, match=r"no weights for layers\.1\.fc1\.bias"):
        encoded(write_whisper(folder, tensors))
    os.truncate(folder / "model.safetensors", 9000)
    with pytest.raises(InputError, match=r"model\.safetensors: is damaged"):
        encoded(folder)
    (folder / "model.safetensors").unlink()
    with pytest.raises(InputError, match=r"needs config\.json, and model\.safetensors"):
        encoded(folder)


def test_a_built_graph_runs_with_no_slow_import_no_telemetry_and_no_trace(folder, tmp_path):
    encoded(folder)
    script = f"""
import os, sys
from qbe_py.tokenizers.neural import Neural
before = dict(os.environ)
Neural(model={str(folder)!r}, layers=(1, 2)).encoder({{}})
assert not {{"torch", "transformers", "onnx", "scipy"}} & set(sys.modules)
assert os.environ == before
"""
    home = tmp_path / "home"
    home.mkdir()
    settings = {"HOME": str(home), "XDG_CACHE_HOME": str(home), "CUDA_VISIBLE_DEVICES": ""}
    settings["HF_ASSETS_CACHE"] = str(tmp_path / "assets")
    subprocess.run([sys.executable, "-c", script], env=os.environ | settings, check=True)
    assert not list(home.iterdir())  # Telemetry would have left an identifier there.


@given(st.integers(1, 3000), st.integers(50, 400), st.integers(0, 25))
def test_windows_keep_each_frame_once_and_in_context(count, size, overlap):
    frames, pieces = np.arange(count), overlapping(count, size, overlap)
    np.testing.assert_array_equal(np.concatenate([frames[h][k] for h, k in pieces]), frames)
    assert all(heard.stop - heard.start <= size for heard, _ in pieces)
    assert all(kept.start == overlap // 2 for _, kept in pieces[1:])
