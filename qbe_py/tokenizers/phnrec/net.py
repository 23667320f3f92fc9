"""The two-layer perceptrons of a phnrec model, and their binary and text files."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.errors import InputError


@dataclass(frozen=True)
class Net:
    """(x - mean) * dev, a sigmoid layer and a linear layer, folded into two products and a tanh."""

    mean: Floats
    hidden: Floats
    """(inputs + 1, hidden units), with the biases last."""
    output: Floats
    """(hidden units, outputs)"""
    bias: Floats

    @classmethod
    def folded(
        cls, w1: Floats, w2: Floats, b1: Floats, b2: Floats, mean: Floats, dev: Floats
    ) -> "Net":
        # sigmoid(x) = (1 + tanh(x / 2)) / 2, which takes one pass and cannot overflow.
        hidden = np.vstack([(w1 * dev).T, b1]) / 2
        return cls(mean, hidden, np.ascontiguousarray(w2.T) / 2, b2 + w2.sum(axis=1) / 2)

    def logits(self, inputs: Floats) -> Floats:
        """(frames, outputs) from (frames, inputs)."""
        centred = np.ones((len(inputs), len(self.hidden)), np.float32)
        np.subtract(inputs, self.mean, out=centred[:, :-1])
        hidden = centred @ self.hidden
        return np.tanh(hidden, out=hidden) @ self.output + self.bias


def net_files(folder: Path, name: str) -> list[Path]:
    """The binary form, or else the text forms, from which phnrec writes it on first use."""
    binary = folder / "weights" / f"{name}.nbin"
    text = [folder / "weights" / f"{name}.weights", folder / "norms" / f"{name}.norms"]
    return text if not binary.is_file() and text[0].is_file() else [binary]


def read_net(files: list[Path]) -> Net:
    """Read what `net_files` gave."""
    try:
        arrays = _binary(files[0]) if len(files) == 1 else _text(*files)
        if not all(np.isfinite(array).all() for array in arrays):
            raise ValueError("some weights are not finite")
        return Net.folded(*arrays)
    except ValueError as error:
        names = " and ".join(map(str, files))
        raise InputError(f"{names}: not a whole phnrec network ({error}). Copy it again") from error


def _binary(path: Path) -> list[Floats]:
    content = path.read_bytes()
    layers, inputs, hidden, outputs = np.frombuffer(content, "<i4", 4).tolist()
    shapes = [(hidden, inputs), (outputs, hidden), (hidden,), (outputs,), (inputs,), (inputs,)]
    padded = [[-(-size // 4) * 4 for size in shape] for shape in shapes]
    ends = np.cumsum([np.prod(shape) for shape in padded])
    values = np.frombuffer(content, "<f4", offset=16)
    if layers != 2 or len(values) != ends[-1]:
        raise ValueError("its size does not fit its header")
    return [
        part.reshape(stored)[tuple(map(slice, shape))]
        for part, stored, shape in zip(np.split(values, ends[:-1]), padded, shapes, strict=True)
    ]


def _text(weights: Path, norms: Path) -> list[Floats]:
    w1, w2, b1, b2 = _vectors(weights)
    mean, dev = _vectors(norms)
    return [w1.reshape(len(b1), len(mean)), w2.reshape(len(b2), len(b1)), b1, b2, mean, dev]


def _vectors(path: Path) -> list[Floats]:
    """Each vector is a word such as `weigvec`, a count, and that many numbers."""
    words = path.read_bytes().split()
    vectors = []
    while words:
        _, count = words[:2]
        end = 2 + int(count)
        if not 2 < end <= len(words):
            raise ValueError("a vector is cut short")
        vectors.append(np.array(words[2:end], np.float32))
        words = words[end:]
    return vectors
