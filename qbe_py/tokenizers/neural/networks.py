"""Loading the first layers of a checkpoint, and running them on the best device at hand."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
import transformers

from qbe_py.arrays import Floats
from qbe_py.errors import InputError
from qbe_py.tokenizers.neural import HOP, SAMPLE_RATE, Precision

Layers = Callable[[Floats], Sequence[torch.Tensor]]
"""From samples to the input of the first block and the output of each, as (1, frames, width)."""

_WHISPER_LEVEL = 0.05
"""The root mean square of ordinary speech recordings. Whisper's features depend on the gain."""


@cache
def load_network(
    name: str, layers: tuple[int, ...], precision: Precision
) -> Callable[[Floats], Floats]:
    """A function from 16 kHz samples to (frames, layers * width) float32."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = _fetch(transformers.AutoConfig, name)
    whisper = config.model_type == "whisper"
    if not whisper and math.prod(getattr(config, "conv_stride", ())) != HOP:
        raise InputError(f"{name}: neither Whisper nor a wav2vec2-family encoder of 20 ms frames")
    if max(layers) > config.num_hidden_layers:
        raise InputError(
            f"{name}: has {config.num_hidden_layers} layers, so no layer {max(layers)}"
        )
    config.num_hidden_layers = max(layers)
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    run = (_whisper if whisper else _wav2vec2)(name, config, device, _dtype(precision, device))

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


def _whisper(name: str, config: Any, device: torch.device, dtype: torch.dtype) -> Layers:
    """The encoder's own `forward` insists on 30 s of input, so its parts are called here."""
    from transformers.models.whisper.modeling_whisper import WhisperEncoder

    prefix = {r"^(model\.)?encoder\.": ""}
    encoder = _weights(WhisperEncoder, name, config, dtype, key_mapping=prefix).to(device)
    extractor = transformers.WhisperFeatureExtractor(feature_size=config.num_mel_bins)
    gelu = torch.nn.functional.gelu

    def run(samples: Floats) -> list[torch.Tensor]:
        levelled = samples * (_WHISPER_LEVEL / max(float(samples.std()), 1e-6))
        mel = extractor(
            levelled, sampling_rate=SAMPLE_RATE, padding="do_not_pad", return_tensors="pt"
        )
        x = gelu(encoder.conv2(gelu(encoder.conv1(mel.input_features.to(device, dtype))))).mT
        hidden = [(x + encoder.embed_positions.weight[: x.shape[1]]).contiguous()]
        for layer in encoder.layers:
            hidden.append(layer(hidden[-1], None))
        return hidden

    return run


def _wav2vec2(name: str, config: Any, device: torch.device, dtype: torch.dtype) -> Layers:
    model = _weights(transformers.AutoModel, name, config, dtype).to(device)
    if getattr(config, "do_stable_layer_norm", False):
        # This norm belongs after the checkpoint's last block, not after the last one that is kept.
        model.encoder.layer_norm = torch.nn.Identity()

    def run(samples: Floats) -> Sequence[torch.Tensor]:
        standard = (samples - samples.mean()) / np.sqrt(samples.var() + 1e-7)
        batch = torch.from_numpy(standard)[None].to(device, dtype)
        return model(batch, output_hidden_states=True).hidden_states

    return run


def _weights(kind: Any, name: str, config: Any, dtype: torch.dtype, **options: Any) -> Any:
    model, report = _fetch(
        kind, name, config=config, dtype=dtype, output_loading_info=True, **options
    )
    # transformers fills what is missing with random numbers. Only training uses the mask's vector.
    if missing := set(report["missing_keys"]) - {"masked_spec_embed"}:
        raise InputError(f"{name}: the checkpoint has no weights for {min(missing)}")
    return model.eval()


def _fetch(kind: Any, name: str, **options: Any) -> Any:
    """A copy already on disk comes first: it needs no network, and it is what built the index."""
    try:
        return kind.from_pretrained(name, local_files_only=True, **options)
    except (OSError, ValueError):
        transformers.logging.enable_progress_bar()
    try:
        return kind.from_pretrained(name, **options)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{name}: cannot load this encoder: {str(error).splitlines()[0]} "
            "The system `light` needs no download."
        ) from error
