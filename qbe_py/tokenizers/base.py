"""The contract between a tokenizer and the rest of qbe."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar

import msgspec
from numpy.typing import NDArray

from qbe_py.arrays import Floats
from qbe_py.files import digest_of
from qbe_py.matching.frames import Distance, Storage
from qbe_py.tokenizers.excerpt import Excerpt

Model = dict[str, NDArray[Any]]
"""All that a tokenizer learned, as arrays of numbers or of strings. Keys may hold slashes."""
Encoder = Callable[[Excerpt], Floats]
"""Gives (frames, dimensions) float32, at least one frame. The caller settles the last frames."""
Progress = Callable[[float], object]
"""Is told the share of some work that is done, from 0 to 1."""

Count = Annotated[int, msgspec.Meta(ge=1)]
Positive = Annotated[float, msgspec.Meta(gt=0)]


class Tokenizer(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The settings of one entry under `tokenizers` in the config, and what is done with them.

    `type: x` in the config is the class `X` in `qbe_py/tokenizers/x.py` (or the package `x`).
    Every job imports these modules, so they import slow libraries inside their functions.
    """

    version: ClassVar[int] = 1
    """Raised when a change of code changes the output, so that the workflow reruns."""
    learns: ClassVar[bool] = False
    """Whether `fit` has anything to do."""
    listens: ClassVar[bool] = True
    """Whether what `fit` learns depends on the speech."""
    supervised: ClassVar[bool] = False
    """Whether `fit` needs phone labels."""
    memory_mb: ClassVar[int] = 2000

    distance: Distance = "log_inner"
    storage: Storage = "float32"
    """`sparse` keeps the `keep` largest values of each frame, `int8` only a frame's direction."""
    keep: Count = 32
    floor: Annotated[float, msgspec.Meta(ge=1e-30, lt=1)] = 1e-4
    """The least inner product (`log_inner`) or probability (`kl`) whose log is taken."""
    inline: bool = False
    """Whether the workflow's tokenizers that stand on it compute it themselves, to save disk."""
    train_on: str = "train"
    """`train`, `archive` (the searched split's own audio), or `EXPERIMENT/SPLIT`."""
    trained: str | None = None
    """A model file to use as it is, with no training."""
    train_minutes: Positive = 120.0
    """`fit` sees a random sample of at most this much speech."""
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0

    def inputs(self) -> tuple[str, ...]:
        """Names of the tokenizers that this one stands on."""
        return ()

    def frame_rate(self) -> float | None:
        """Frames a second. None takes the first input's rate, or 100 if there is no input."""
        return None

    def resolved(self, data: Path) -> "Tokenizer":
        """These settings with paths made absolute, given the data root."""
        return self

    def files(self) -> Sequence[Path]:
        """The outside files that it reads. Raises InputError, at once, if something is missing."""
        return ()

    def weights_digest(self) -> str:
        """A hash of the outside weights that it encodes with, or "" if it has none.

        An index records it, since queries must be encoded as the recordings were.
        """
        files = self.files()
        return contents_digest(files) if files else ""

    def parts(self) -> tuple[str, ...]:
        """Names of parts that train apart, each as one workflow job. Most tokenizers have none."""
        return ()

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        """Learn from training speech, or learn one of `parts`.

        BLAS runs on one thread: use `qbe_py.parallel.ordered_map` over chunks of a fixed size,
        so that the model does not depend on `threads`.
        """
        return {}

    def fit_with_progress(
        self, excerpts: Sequence[Excerpt], threads: int, part: str, progress: Progress
    ) -> Model:
        """`fit`, for a tokenizer that can tell how far it has got."""
        return self.fit(excerpts, threads, part)

    def encoder(self, model: Model) -> Encoder:
        """A function that is safe to call from several threads.

        `model` is what `fit` gave; with parts, all of them, each key prefixed by `PART/`.
        """
        raise NotImplementedError


def contents_digest(paths: Sequence[Path]) -> str:
    """The SHA-256 of one file, or that of several files' digests in order. No path goes in."""
    digests = [digest_of(path) for path in paths]
    return (
        digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    )
