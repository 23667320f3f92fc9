"""Running a checkpoint on torch: wav2vec2-family encoders, and any encoder on a GPU."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
import transformers

from qbe_py.arrays import Floats
from qbe_py.errors import InputError
from qbe_py.tokenizers.neural import HOP, Precision
from qbe_py.tokenizers.neural.checkpoint import Checkpoint
from qbe_py.tokenizers.neural.spectrogram import log_mel
from qbe_py.tokenizers.neural.tail import Tail, load_tail

Layers = Callable[[Floats], Sequence[torch.Tensor]]
"""From samples to the input of the first block and the output of each, as (1, frames, width)."""


def load_network(
    checkpoint: Checkpoint, layers: tuple[int, ...], precision: Precision, with_tail: bool
) -> Callable[[Floats], Floats]:
    """A function from 16 kHz samples to (frames, layers * width) float32."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    name, folder = checkpoint.name, str(checkpoint.files.config.parent)
    config = _loaded(transformers.AutoConfig, folder)
    whisper = config.model_type == "whisper"
    if not whisper and math.prod(getattr(config, "conv_stride", ())) != HOP:
        raise InputError(f"{name}: neither Whisper nor a wav2vec2-family encoder of 20 ms frames")
    checkpoint.check_depth(max(layers), config.num_hidden_layers)
    config.num_hidden_layers = max(layers)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    dtype = _dtype(precision, device)
    if whisper:
        tail = load_tail(checkpoint.digest()) if with_tail else None
        run = _whisper(folder, config, device, dtype, tail)
    else:
        run = _wav2vec2(folder, config, device, dtype)

    def network(samples: Floats) -> Floats:
        # Windows run on threads of their own, which is faster than sharing each among the cores.
        if torch.get_num_threads() > 1:
            torch.set_num_threads(1)
        with torch.inference_mode():
            hidden = run(samples)
            return torch.cat([hidden[k][0] for k in layers], dim=1).float().cpu().numpy()

    return network


def _dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """Without instructions of its own, bfloat16 is slower than float32."""
    if precision != "auto":
        return getattr(torch, precision)
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = any(torch.cpu.get_capabilities().get(key) for key in ("avx512_bf16", "amx_bf16"))
    return torch.bfloat16 if native else torch.float32


def _whisper(
    folder: str, config: Any, device: torch.device, dtype: torch.dtype, tail: Tail | None
) -> Layers:
    """The encoder's own `forward` insists on 30 s of input, so its parts are called here."""
    from transformers.models.whisper.modeling_whisper import WhisperEncoder

    prefix = {r"^(model\.)?encoder\.": ""}
    encoder = _weights(WhisperEncoder, folder, config, dtype, key_mapping=prefix).to(device)
    gelu = torch.nn.functional.gelu
    if tail:
        for layer, keys, values in zip(encoder.layers, *tail, strict=False):
            _append_to_output(layer.self_attn.k_proj, torch.from_numpy(keys).to(device, dtype))
            _append_to_output(layer.self_attn.v_proj, torch.from_numpy(values).to(device, dtype))

    def run(samples: Floats) -> list[torch.Tensor]:
        mel = torch.from_numpy(log_mel(samples, config.num_mel_bins)).T[None]
        x = gelu(encoder.conv2(gelu(encoder.conv1(mel.to(device, dtype))))).mT
        hidden = [(x + encoder.embed_positions.weight[: x.shape[1]]).contiguous()]
        for layer in encoder.layers:
            hidden.append(layer(hidden[-1], None))
        return hidden

    return run


def _append_to_output(module: torch.nn.Module, frames: torch.Tensor) -> None:
    module.register_forward_hook(lambda _, __, output: torch.cat([output, frames[None]], dim=1))


def _wav2vec2(folder: str, config: Any, device: torch.device, dtype: torch.dtype) -> Layers:
    model = _weights(transformers.AutoModel, folder, config, dtype).to(device)
    if getattr(config, "do_stable_layer_norm", False):
        # This norm belongs after the checkpoint's last block, not after the last one that is kept.
        model.encoder.layer_norm = torch.nn.Identity()

    def run(samples: Floats) -> Sequence[torch.Tensor]:
        standard = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        batch = torch.from_numpy(standard)[None].to(device, dtype)
        return model(batch, output_hidden_states=True).hidden_states

    return run


def _weights(kind: Any, folder: str, config: Any, dtype: torch.dtype, **options: Any) -> Any:
    model, report = _loaded(
        kind, folder, config=config, dtype=dtype, output_loading_info=True, **options
    )
    # transformers fills what is missing with random numbers. Only training uses the mask's vector.
    if missing := set(report["missing_keys"]) - {"masked_spec_embed"}:
        raise InputError(f"{folder}: the checkpoint has no weights for {min(missing)}")
    return model.eval()


def _loaded(kind: Any, folder: str, **options: Any) -> Any:
    try:
        return kind.from_pretrained(folder, local_files_only=True, **options)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{folder}: cannot load this encoder: {cause}") from error
