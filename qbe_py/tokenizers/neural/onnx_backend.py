"""Running Whisper on ONNX Runtime, from a graph that is built once and kept in the cache."""

import logging
import os
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.tokenizers.neural import hub
from qbe_py.tokenizers.neural.checkpoint import Checkpoint
from qbe_py.tokenizers.neural.quantisation import calibration_clips
from qbe_py.tokenizers.neural.spectrogram import log_mel
from qbe_py.tokenizers.neural.tail import load_tail

if TYPE_CHECKING:
    from qbe_py.tokenizers.neural.whisper_graph import WhisperGraph

_GRAPH_VERSION = 1
"""Raised when a change of code changes the graph, so that cached ones are not used."""
_GRAPH = "encoder.onnx"
_NO_TELEMETRY = "ORT_DISABLE_TELEMETRY"

log = logging.getLogger(__name__)


class Plan(NamedTuple):
    """All that a graph depends on."""

    checkpoint: Checkpoint
    layers: tuple[int, ...]
    int8: bool
    with_tail: bool

    def folder(self) -> Path:
        layers, precision = ".".join(map(str, self.layers)), "int8" if self.int8 else "float32"
        name = f"{self.checkpoint.digest()[:16]}-{layers}-{precision}{'-tail' * self.with_tail}"
        return hub.cache_folder() / "graphs" / f"{name}-{_GRAPH_VERSION}"


def load_network(plan: Plan) -> Callable[[Floats], Floats]:
    """A function from 16 kHz samples to (frames, layers * width) float32."""
    folder = plan.folder()
    session = _stored_session(folder) or _new_session(plan, folder)
    bands = session.get_inputs()[0].shape[1]
    return lambda samples: session.run(None, {"mel": log_mel(samples, bands)})[0]


def _stored_session(folder: Path) -> Any:
    """The session of the graph in `folder`, or None if that is missing or damaged."""
    try:
        return _shared_session(folder)
    except Exception:  # The runtime's many errors have no closer base.
        return None


def _new_session(plan: Plan, folder: Path) -> Any:
    if not _can_write(folder):
        log.warning(f"{folder}: cannot be written. Set HF_ASSETS_CACHE to a folder that can")
        with TemporaryDirectory() as scratch:
            _build(plan, Path(scratch))
            return _session(Path(scratch))
    with hub.only_writer(folder):
        if not _stored_session(folder):  # Another process may have built it meanwhile.
            _build(plan, folder)
        return _shared_session(folder)


def _can_write(folder: Path) -> bool:
    return os.access(next(path for path in (folder, *folder.parents) if path.exists()), os.W_OK)


def _build(plan: Plan, folder: Path) -> None:
    from qbe_py.tokenizers.neural.whisper_graph import WhisperGraph

    checkpoint, layers = plan.checkpoint, plan.layers
    tail = load_tail(checkpoint.digest()) if plan.with_tail else None
    graph = WhisperGraph(checkpoint, layers, tail)
    log.info(f"Preparing {checkpoint.name} for its first use")
    if plan.int8:
        graph = WhisperGraph(checkpoint, layers, tail, _calibration(graph, folder))
    graph.save(folder / _GRAPH)


def _calibration(graph: "WhisperGraph", folder: Path) -> dict[str, Floats]:
    """What each layer of a float32 graph is fed, as (frames, channels)."""
    path = folder / "calibration" / _GRAPH
    try:
        graph.save(path, list(graph.layer_inputs.values()))
        session = _session(path.parent)
        runs = [session.run(None, {"mel": log_mel(c, graph.bands)}) for c in calibration_clips()]
    finally:
        shutil.rmtree(path.parent, ignore_errors=True)
    return dict(zip(graph.layer_inputs, map(np.concatenate, zip(*runs, strict=True)), strict=True))


@cache
def _shared_session(folder: Path) -> Any:
    return _session(folder)


def _session(folder: Path) -> Any:
    runtime = _runtime()
    options = runtime.SessionOptions()
    # Windows run on threads of their own, which is faster than sharing each among the cores. A
    # session that has no threads also goes on working in a forked process.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for each length of input.
    options.log_severity_level = 4  # Errors come as exceptions too.
    return runtime.InferenceSession(folder / _GRAPH, options, ["CPUExecutionProvider"])


@cache
def _runtime() -> Any:
    """The module onnxruntime, started without the reports that it would send to its makers."""
    chosen_by_user = _NO_TELEMETRY in os.environ
    os.environ.setdefault(_NO_TELEMETRY, "1")
    try:
        import onnxruntime
    finally:
        if not chosen_by_user:
            os.environ.pop(_NO_TELEMETRY, None)
    return onnxruntime
