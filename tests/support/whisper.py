"""Small Whisper checkpoints of random weights, made without torch."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

WIDTH, BANDS = 32, 80


@pytest.fixture(autouse=True)
def own_caches(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))


def whisper_tensors(seed=0):
    """Two layers. As in the real ones, the norms make one channel far larger than the others."""
    rng, tensors = np.random.default_rng(seed), {}
    shapes = {"conv1": (WIDTH, BANDS, 3), "conv2": (WIDTH, WIDTH, 3)}
    for layer in ("layers.0", "layers.1"):
        shapes |= {f"{layer}.self_attn.{k}_proj": (WIDTH, WIDTH) for k in ("q", "k", "v", "out")}
        shapes |= {f"{layer}.fc1": (4 * WIDTH, WIDTH), f"{layer}.fc2": (WIDTH, 4 * WIDTH)}
    for name, shape in shapes.items():
        tensors[f"{name}.weight"] = rng.normal(0, np.prod(shape[1:]) ** -0.5, shape)
        tensors[f"{name}.bias"] = rng.normal(0, 0.1, shape[0])
    gain = np.r_[50, np.ones(WIDTH - 1)]
    for layer in ("layers.0", "layers.1"):
        for norm in ("self_attn_layer_norm", "final_layer_norm"):
            tensors[f"{layer}.{norm}.weight"], tensors[f"{layer}.{norm}.bias"] = gain, gain / 10
        for reader in ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj", "fc1"):
            tensors[f"{layer}.{reader}.weight"] /= gain
    tensors["layer_norm.weight"], tensors["layer_norm.bias"] = np.ones(WIDTH), np.zeros(WIDTH)
    tensors["embed_positions.weight"] = rng.normal(0, 0.1, (1500, WIDTH))
    return {f"model.encoder.{name}": value.astype(np.float32) for name, value in tensors.items()}


def write_whisper(folder, tensors=None):
    folder.mkdir(parents=True, exist_ok=True)
    sizes = {"encoder_layers": 2, "encoder_attention_heads": 2, "num_mel_bins": BANDS}
    sizes |= {"d_model": WIDTH, "encoder_ffn_dim": 4 * WIDTH, "decoder_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps({"model_type": "whisper", **sizes}))
    save_file(tensors or whisper_tensors(), folder / "model.safetensors")
    return folder
