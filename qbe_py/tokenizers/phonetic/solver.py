"""LIBSVM's training, on kernels that BLAS computes several times faster than LIBSVM would."""

import ctypes
import threading

import numpy as np
from libsvm import svm
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from qbe_py.arrays import Bools, Floats
from qbe_py.tokenizers.phonetic.machine import TILE, Machine, rbf_factors

CACHE_MB = 600
_ONE_AT_A_TIME = threading.Lock()
"""LIBSVM draws the folds that fit its probabilities from C's one `rand`."""


def solve(frames: Floats, positive: Bools, cost: float, gamma: float, seed: int) -> Machine:
    """Fit an RBF machine to (frames, dimensions). Its kernel takes 16 bytes a pair of frames."""
    # A precomputed row is its own number from 1, then its kernel values. LIBSVM finds them by
    # position and reads no `index`.
    nodes = np.empty((len(frames), 1 + len(frames)), svm.svm_node)
    values = nodes["value"]
    values[:, 0] = 1 + np.arange(len(frames))
    left, right = rbf_factors(frames, gamma)
    for row in range(0, len(frames), TILE):
        values[row : row + TILE, 1:] = np.exp(left[row : row + TILE] @ right.T)
    model = train(nodes, positive, f"-t {svm.kernel_names.PRECOMPUTED.value} -c {cost}", seed)
    return machine_of(model, frames, gamma)


def train(nodes: NDArray[np.void], positive: Bools, options: str, seed: int) -> svm.svm_model:
    """A model with probability outputs. It points into `nodes`, (frames, width) `svm_node`s."""
    # The wrapper would copy the nodes, one ctypes object at a time.
    labels = np.where(positive, 1.0, -1.0)
    rows = nodes.ctypes.data + np.arange(len(nodes), dtype=np.intp) * nodes.strides[0]
    problem = svm.svm_problem([], [])
    problem.l = len(nodes)
    problem.y = labels.ctypes.data_as(ctypes.POINTER(ctypes.c_double))
    problem.x = rows.ctypes.data_as(ctypes.POINTER(ctypes.POINTER(svm.svm_node)))
    parameters = svm.svm_parameter(f"-q -b 1 -m {CACHE_MB} {options}")
    with _ONE_AT_A_TIME, threadpool_limits(1, "openmp"):
        svm.libsvm.srand(ctypes.c_uint(seed + 1))  # glibc takes 0 for 1.
        return svm.toPyModel(svm.libsvm.svm_train(problem, parameters))


def machine_of(model: svm.svm_model, frames: Floats, gamma: float) -> Machine:
    """The arrays of a model that was trained on `frames` with labels of +1 and -1."""
    # LIBSVM's probability, 1 / (1 + exp(A * decision + B)), is that of its first label.
    slope, offset = -model.get_labels()[0] * np.array([model.probA[0], model.probB[0]])
    return Machine(
        vectors=frames[np.array(model.get_sv_indices()) - 1],
        weights=slope * np.array(model.sv_coef[0][: model.l]),
        bias=offset - slope * model.rho[0],
        gamma=gamma,
    )
