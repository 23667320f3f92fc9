"""The case `svm-predict`: our matrix products against LIBSVM's prediction, in scikit-learn."""

from collections.abc import Callable

import numpy as np
from scipy.special import expit
from sklearn.svm import SVC

from qbe_py.arrays import Bools, Floats
from qbe_py.parallel import ordered_map
from qbe_py.tokenizers.phonetic.machine import TILE, predictor
from qbe_py.tokenizers.phonetic.solver import machine_of

TRAINING_FRAMES = 4000
COST = 8


def contenders(
    frames: Floats, positive: Bools, threads: int = 1
) -> tuple[Callable[[], Floats], Callable[[], Floats]]:
    """Ours and LIBSVM's probabilities for (frames, dimensions), by one model trained on a sample.

    LIBSVM is given doubles, which it would otherwise convert to, and the frames are shared among
    `threads` as ours are. Limit BLAS and OpenMP to one thread while timing.
    """
    sample = np.random.default_rng(0).permutation(len(frames))[:TRAINING_FRAMES]
    gamma = 1 / float(frames[sample].var(axis=0).sum())
    model = SVC(C=COST, gamma=gamma).fit(frames[sample], positive[sample])
    predict, doubles = predictor(machine_of(model, frames[sample], gamma)), frames.astype(float)
    chunks = [slice(first, first + TILE) for first in range(0, len(frames), TILE)]

    def in_chunks(outputs: Callable[[slice], Floats]) -> Floats:
        return np.concatenate([*ordered_map(outputs, chunks, threads)])

    return (
        lambda: in_chunks(lambda rows: predict(frames[rows])),
        lambda: in_chunks(lambda rows: expit(model.decision_function(doubles[rows]))),
    )
