"""The case `svm-predict`: our matrix products against LIBSVM's own prediction."""

import ctypes
from collections.abc import Callable

import numpy as np
from libsvm import svm
from numpy.typing import NDArray

from qbe_py.arrays import Bools, Floats
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.phonetic.machine import TILE, predictor
from qbe_py.tokenizers.phonetic.solver import machine_of, train

TRAINING_FRAMES = 4000
COST = 8


def contenders(
    frames: Floats, positive: Bools, threads: int = 1
) -> tuple[Callable[[], Floats], Callable[[], Floats]]:
    """Ours and LIBSVM's probabilities for (frames, dimensions), by one model trained on a sample.

    LIBSVM's C function is called directly, on rows that are already in its format, and the frames
    are shared among `threads` as ours are. Limit BLAS and OpenMP to one thread while timing.
    """
    sample = np.random.default_rng(0).permutation(len(frames))[:TRAINING_FRAMES]
    gamma = 1 / float(frames[sample].var(axis=0).sum())
    # The model points into these nodes, so the closure below has to keep them alive.
    nodes = sparse_rows(np.concatenate([frames[sample], frames]))
    model = train(nodes[: len(sample)], positive[sample], f"-c {COST} -g {gamma!r}", seed=0)
    column = model.get_labels().index(1)

    def libsvm_predict(rows: slice) -> Floats:
        pair = (ctypes.c_double * 2)()
        outputs = []
        for row in nodes[len(sample) :][rows]:
            pointer = row.ctypes.data_as(ctypes.POINTER(svm.svm_node))
            svm.libsvm.svm_predict_probability(model, pointer, pair)
            outputs.append(pair[column])
        return np.array(outputs)

    predict = predictor(machine_of(model, frames[sample], gamma))
    chunks = [slice(first, first + TILE) for first in range(0, len(frames), TILE)]
    return (
        lambda: np.concatenate([*ordered_map(lambda rows: predict(frames[rows]), chunks, threads)]),
        lambda: np.concatenate([*ordered_map(libsvm_predict, chunks, threads)]),
    )


def sparse_rows(frames: Floats) -> NDArray[np.void]:
    """LIBSVM's rows: each value with its index from 1, and an index of -1 to end the row."""
    nodes = np.zeros((len(frames), frames.shape[1] + 1), svm.svm_node)
    nodes["index"] = [*range(1, frames.shape[1] + 1), -1]
    nodes["value"][:, :-1] = frames
    return nodes
