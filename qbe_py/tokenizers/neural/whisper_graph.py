"""The first layers of Whisper's encoder as an ONNX graph, made from a checkpoint's tensors."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
import safetensors
from numpy.typing import NDArray
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

from qbe_py.arrays import Floats
from qbe_py.errors import InputError
from qbe_py.files import replacing
from qbe_py.tokenizers.neural.checkpoint import Checkpoint
from qbe_py.tokenizers.neural.quantisation import Affine, Balance, quantised
from qbe_py.tokenizers.neural.tail import Tail

_RUNTIME_DOMAIN = "com.microsoft"
_RUNTIME_OPERATORS = {"DynamicQuantizeMatMul", "Gelu", "MatMulIntegerToFloat", "MultiHeadAttention"}
_PAGE_BYTES = 4096
_GELU_LEAST = -0.17
_GELU_ZERO_LEVEL = 24
"""Of 256 levels, those left for GELU's small negative outputs."""


class WhisperGraph:
    """From `mel`, (2 * frames, bands), to `hidden`, the chosen layers as (frames, layers * width).

    It is in float32, or in int8 if it is given `calibration`: for each name in `layer_inputs`, the
    values that the float32 graph had there.
    """

    def __init__(
        self,
        checkpoint: Checkpoint,
        layers: Sequence[int],
        tail: Tail | None = None,
        calibration: Mapping[str, Floats] | None = None,
    ) -> None:
        checkpoint.check_depth(max(layers), checkpoint.config["encoder_layers"])
        self._tensors, self._calibration = _Tensors(checkpoint), calibration
        self._tail = tail
        self._heads = checkpoint.config["encoder_attention_heads"]
        self.bands = checkpoint.config["num_mel_bins"]
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, NDArray[Any]] = {}
        self.layer_inputs: dict[str, str] = {}
        """For each layer that is balanced, the name in the graph of what it is fed."""
        hidden = [self._embedding("mel")]
        for block in range(max(layers)):
            x = hidden[-1]
            x = self._op("Add", x, self._attention(x, block))
            hidden.append(self._op("Add", x, self._feed_forward(x, block)))
        chosen = [hidden[layer] for layer in layers]
        self._nodes.append(helper.make_node("Concat", chosen, ["hidden"], axis=1))

    def save(self, path: Path, outputs: Sequence[str] = ("hidden",)) -> None:
        """Write the weights beside `path`, and then the graph, so that a graph is always whole."""
        weights = path.with_suffix(".weights")
        path.unlink(missing_ok=True)
        with replacing(weights) as scratch, scratch.open("wb") as file:
            constants = [
                _stored(*constant, file, weights.name) for constant in self._constants.items()
            ]
        floats = onnx.TensorProto.FLOAT
        graph = helper.make_graph(
            self._nodes,
            "whisper",
            [helper.make_tensor_value_info("mel", floats, ["frames", self.bands])],
            [helper.make_tensor_value_info(name, floats, None) for name in outputs],
            constants,
        )
        operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME_DOMAIN, 1)]
        model = helper.make_model(graph, opset_imports=operator_sets, ir_version=8)
        with replacing(path) as scratch:
            scratch.write_bytes(model.SerializeToString())

    def _embedding(self, mel: str) -> str:
        """Two convolutions, as products with stacked frames, and the positions."""
        first, second = self._tensors.affine("conv1"), self._tensors.affine("conv2")
        x = self._op("Gelu", self._exact_product(self._with_neighbours(mel, stride=1), first))
        balance = self._balance("conv2", second)
        x = self._op("Sub", self._with_neighbours(x, stride=2), balance.centre)
        x = self._op("Mul", x, 1 / balance.spread)
        x = self._op("Gelu", self._product("conv2", x, balance.undone_by(second)))
        table = self._tensors["embed_positions.weight"]
        return self._op("Add", x, self._op("Slice", table, [0], self._op("Shape", x, end=1), [0]))

    def _with_neighbours(self, x: str, stride: int) -> str:
        """Every `stride`-th frame, between the one before it and the one after."""
        padded = self._op("Pad", x, [1, 0, 1, 0])
        spans = (0, -2), (1, -1), (2, np.iinfo(np.int32).max)
        shifted = [self._op("Slice", padded, [start], [end], [0], [stride]) for start, end in spans]
        return self._op("Concat", *shifted, axis=1)

    def _attention(self, x: str, block: int) -> str:
        name = f"layers.{block}.self_attn"
        query, key, value, out = (
            self._tensors.affine(f"{name}.{part}_proj") for part in ("q", "k", "v", "out")
        )
        # Attention takes a weighted mean of the values, so balancing them balances its output.
        balance = self._balance(f"{name}.out_proj", out)
        parts = query, key, balance.made_by(value)
        joined = Affine(np.hstack([p.weight for p in parts]), np.hstack([p.bias for p in parts]))
        batch = self._op("Unsqueeze", self._normed_product(x, f"{name}_layer_norm", joined), [0])
        queries, keys, values = (f"{name}.{part}" for part in "qkv")
        self._nodes.append(helper.make_node("Split", [batch], [queries, keys, values], axis=2))
        if self._tail:
            tail_values = (self._tail.values[block] - balance.centre) / balance.spread
            keys = self._op("Concat", keys, self._tail.keys[block][None], axis=1)
            values = self._op("Concat", values, tail_values[None], axis=1)
        x = self._op("MultiHeadAttention", queries, keys, values, num_heads=self._heads)
        x = self._op("Squeeze", x, [0])
        return self._product(f"{name}.out_proj", x, balance.undone_by(out))

    def _feed_forward(self, x: str, block: int) -> str:
        name = f"layers.{block}"
        widen, narrow = self._tensors.affine(f"{name}.fc1"), self._tensors.affine(f"{name}.fc2")
        x = self._op("Gelu", self._normed_product(x, f"{name}.final_layer_norm", widen))
        if self._calibration is None:
            return self._exact_product(x, narrow)
        return self._product_by_frame(x, narrow)

    def _normed_product(self, x: str, norm: str, layer: Affine) -> str:
        balance = self._balance(norm, layer)
        gain = Affine(self._tensors[f"{norm}.weight"], self._tensors[f"{norm}.bias"])
        x = self._op("LayerNormalization", x, *balance.made_by(gain))
        return self._product(norm, x, balance.undone_by(layer))

    def _balance(self, name: str, layer: Affine) -> Balance:
        return Balance.of(layer, None if self._calibration is None else self._calibration[name])

    def _product(self, name: str, x: str, layer: Affine) -> str:
        """In int8, all frames of `x` share one scale."""
        self.layer_inputs[name] = x
        if self._calibration is None:
            return self._exact_product(x, layer)
        return self._op("DynamicQuantizeMatMul", x, *quantised(layer.weight), "", layer.bias)

    def _product_by_frame(self, x: str, layer: Affine) -> str:
        """In int8, with a scale for each frame of a GELU's output.

        A few frames, which attention uses as sinks, are twenty times as large as the others there.
        """
        zero = np.uint8(_GELU_ZERO_LEVEL)
        steps = self._op("Div", self._op("ReduceMax", x, axes=[1]), np.float32(255 - zero))
        steps = self._op("Max", steps, np.float32(-_GELU_LEAST / zero))
        zeros = self._op("Expand", zero, self._op("Shape", x, end=1))
        levels = self._op("QuantizeLinear", x, self._op("Squeeze", steps, [1]), zeros, axis=0)
        weight, scales = quantised(layer.weight)
        x = self._op("MatMulIntegerToFloat", levels, weight, np.float32(1), scales, zero)
        return self._op("Add", self._op("Mul", x, steps), layer.bias)

    def _exact_product(self, x: str, layer: Affine) -> str:
        return self._op("Add", self._op("MatMul", x, layer.weight), layer.bias)

    def _op(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and give its output's name. Inputs are such names, or else constants."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = f"{operator}{len(self._nodes)}"
        domain = _RUNTIME_DOMAIN if operator in _RUNTIME_OPERATORS else ""
        self._nodes.append(helper.make_node(operator, names, [output], domain=domain, **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants[name] = np.asarray(value)
        return name


def _stored(name: str, array: NDArray[Any], file: BinaryIO, location: str) -> onnx.TensorProto:
    """A constant of the graph. A matrix is appended to `file`, since a graph holds at most 2 GB."""
    tensor = numpy_helper.from_array(array, name)
    if array.ndim == 2:
        file.write(bytes(-file.tell() % _PAGE_BYTES))
        set_external_data(tensor, location, file.tell(), array.nbytes)
        file.write(tensor.raw_data)
        tensor.ClearField("raw_data")
    return tensor


class _Tensors:
    """The encoder's tensors in float32, each read when it is asked for."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint_name = checkpoint.name
        self._places: dict[str, tuple[Any, str]] = {}
        for path in checkpoint.files.weights:
            try:
                file = safetensors.safe_open(path, "numpy")
            except safetensors.SafetensorError as error:
                raise InputError(f"{path}: is damaged or incomplete: {error}") from None
            for key in file.keys():  # noqa: SIM118 (not a dict)
                self._places[key.removeprefix("model.").removeprefix("encoder.")] = file, key

    def __getitem__(self, name: str) -> Floats:
        if name not in self._places:
            raise InputError(f"{self._checkpoint_name}: the checkpoint has no weights for {name}")
        file, key = self._places[name]
        return file.get_tensor(key).astype(np.float32, copy=False)

    def affine(self, name: str) -> Affine:
        """A linear layer, or a convolution as a product with its taps side by side."""
        stored = self[f"{name}.weight"]
        weight = stored.T.reshape(-1, len(stored))
        if name.endswith("k_proj"):
            return Affine(weight, np.zeros(len(stored), np.float32))
        return Affine(weight, self[f"{name}.bias"])
