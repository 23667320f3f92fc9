"""Hidden layers of a pretrained speech encoder, side by side."""

import ctypes
import importlib.util
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Literal

import msgspec
import numpy as np

from qbe_py.arrays import Floats
from qbe_py.errors import InputError
from qbe_py.matching.frames import Distance
from qbe_py.tokenizers.base import Count, Encoder, Model, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt, frame_count, to_length
from qbe_py.tokenizers.neural.checkpoint import Checkpoint
from qbe_py.tokenizers.neural.spectrogram import SAMPLE_RATE
from qbe_py.tokenizers.neural.tail import tail_path

FRAME_RATE = 50
HOP = SAMPLE_RATE // FRAME_RATE
_SHORTEST = 5 * HOP
"""Samples. Shorter clips are padded, since the convolutions need some to work on."""
_PADDING_BEFORE_TAIL = 0.08
"""Seconds. With a tail, padding only has to mark the clip's edges."""

Precision = Literal["auto", "float32", "bfloat16"]


def installed() -> bool:
    return all(importlib.util.find_spec(name) for name in ("torch", "transformers"))


class Neural(Tokenizer, frozen=True, kw_only=True):
    memory_mb: ClassVar[int] = 3500

    distance: Distance = "cosine"
    inline: bool = True
    model: str
    """A name on the Hugging Face hub, or a folder."""
    layers: Annotated[tuple[Count, ...], msgspec.Meta(min_length=1)]
    """Layer k is the output of the k-th transformer block."""
    window_seconds: Annotated[float, msgspec.Meta(ge=1, le=30)] = 6.0
    overlap_seconds: Annotated[float, msgspec.Meta(ge=0)] = 1.0
    padding_seconds: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.2
    """Silence heard around each clip, since an encoder's first and last frames are its worst."""
    silent_tail: bool = False
    """Whether whisper-small hears silence up to 30 s, as it did in its training."""
    precision: Precision = "auto"
    """`auto` is the fastest: int8 for Whisper on a processor, and else bfloat16 if it is native."""

    def __post_init__(self) -> None:
        if 2 * self.overlap_seconds > self.window_seconds:
            raise ValueError("`overlap_seconds` is over half of `window_seconds`")

    def frame_rate(self) -> float:
        return FRAME_RATE

    def resolved(self, data: Path) -> Tokenizer:
        folders = (Path(self.model).expanduser(), data / self.model)
        found = next((f.absolute() for f in folders if (f / "config.json").is_file()), self.model)
        return msgspec.structs.replace(self, model=str(found))

    def files(self) -> Sequence[Path]:
        folder = Path(self.model)
        return sorted(f for f in folder.glob("*") if f.is_file()) if folder.is_absolute() else ()

    def weights_digest(self) -> str:
        return Checkpoint(self.model).digest()

    def encoder(self, model: Model) -> Encoder:
        checkpoint = Checkpoint(self.model)
        with_tail = self.silent_tail and tail_path(checkpoint.digest()).is_file()
        network = self._network(checkpoint, with_tail)
        padding_seconds = min(self.padding_seconds, _PADDING_BEFORE_TAIL if with_tail else 1)
        size, overlap, padding = (
            round(seconds * FRAME_RATE)
            for seconds in (self.window_seconds, self.overlap_seconds, padding_seconds)
        )

        def encode(excerpt: Excerpt) -> Floats:
            samples, parts = np.pad(excerpt.samples(SAMPLE_RATE), padding * HOP), []
            count = frame_count(excerpt.duration, FRAME_RATE)
            for heard, kept in overlapping(count + 2 * padding, size, overlap):
                piece = samples[heard.start * HOP : heard.stop * HOP]
                frames = network(np.pad(piece, (0, max(0, _SHORTEST - len(piece)))))
                parts.append(to_length(frames, heard.stop - heard.start)[kept])
            return np.concatenate(parts)[padding : padding + count]

        return encode

    def _network(self, checkpoint: Checkpoint, with_tail: bool) -> Callable[[Floats], Floats]:
        """ONNX Runtime runs Whisper on a processor, and torch runs all else."""
        if checkpoint.is_whisper_in_safetensors() and not _has_gpu():
            from qbe_py.tokenizers.neural import onnx_backend

            plan = onnx_backend.Plan(checkpoint, self.layers, self.precision == "auto", with_tail)
            return onnx_backend.load_network(plan)
        if not installed():
            raise InputError(
                f"{self.model}: an encoder other than Whisper in safetensors needs torch and "
                "transformers. Install qbe with its `neural` extra, as in `pip install '.[neural]'`"
            )
        from qbe_py.tokenizers.neural import torch_backend

        return torch_backend.load_network(checkpoint, self.layers, self.precision, with_tail)


def _has_gpu() -> bool:
    """Importing torch takes seconds, so it is only asked where there is an NVIDIA driver."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "" or not installed():
        return False
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def overlapping(count: int, size: int, overlap: int) -> list[tuple[slice, slice]]:
    """The fewest equal windows of at most `size` frames, each with the frames of it to keep."""
    number = max(1, -(-(count - overlap) // (size - overlap)))
    starts = [(count - overlap) * k // number for k in range(number)]
    ends = [*(start + overlap for start in starts[1:]), count]
    cuts = [0, *(start + overlap // 2 for start in starts[1:]), count]
    return [
        (slice(start, end), slice(cuts[k] - start, cuts[k + 1] - start))
        for k, (start, end) in enumerate(zip(starts, ends, strict=True))
    ]
