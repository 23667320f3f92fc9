"""Posteriors or features that another program made."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import msgspec
import numpy as np

from qbe_py.arrays import Floats
from qbe_py.errors import InputError
from qbe_py.tokenizers.base import Encoder, Model, Positive, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt, frame_count, to_length
from qbe_py.tokenizers.imported.catalogue import Catalogue, matrix_files
from qbe_py.tokenizers.imported.formats import Location, read_matrix, scp_entries

SLACK_SECONDS = 0.1
"""How far a matrix's length may be from its audio's. Front ends differ in their edge frames."""


class Imported(Tokenizer, frozen=True, kw_only=True):
    path: str
    """A folder of matrices, or a Kaldi archive or list, relative to the data root."""
    rate: Positive = 100.0
    """Frames a second."""

    def frame_rate(self) -> float:
        return self.rate

    def resolved(self, data: Path) -> "Imported":
        return msgspec.structs.replace(self, path=str((data / self.path).absolute()))

    def files(self) -> Sequence[Path]:
        files = matrix_files(Path(self.path))
        lists = [path for path in files if path.suffix.lower() == ".scp"]
        return sorted({*files, *(place.path for path in lists for _, place in scp_entries(path))})

    def weights_digest(self) -> str:
        """Its files are data, which grow with the archive."""
        return ""

    def encoder(self, model: Model) -> Encoder:
        from qbe_py.audio.decode import probe

        catalogue = Catalogue(Path(self.path))
        # The windows of a long recording come one after another.
        read, probed = lru_cache(2)(read_matrix), lru_cache(2)(probe)
        first: dict[str, tuple[int, Location]] = {}

        def encode(excerpt: Excerpt) -> Floats:
            clip, audio = excerpt.clip, Path(excerpt.clip.path)
            location = catalogue.find(clip.name, audio)
            matrix = read(location)
            width, other = first.setdefault("matrix", (matrix.shape[1], location))
            if matrix.shape[1] != width:
                raise InputError(
                    f"{location} has {matrix.shape[1]} dimensions, but {other} has {width}"
                )
            origin = self._origin(len(matrix), excerpt, probed(audio).duration, location)
            start = min(int((excerpt.start - origin) * self.rate + 0.5), len(matrix) - 1)
            count = frame_count(excerpt.duration, self.rate)
            frames = np.array(matrix[start : start + count], np.float32)
            self._check(frames, location)
            return to_length(frames, count)

        return encode

    def _origin(self, frames: int, excerpt: Excerpt, duration: float, location: Location) -> float:
        """The time of a matrix's first frame. It covers the whole file, or just the clip's span."""
        clip = excerpt.clip
        for start, end in [(0.0, duration), (clip.start, min(clip.end or duration, duration))]:
            if abs(frames - (end - start) * self.rate) <= max(2, SLACK_SECONDS * self.rate):
                return start
        raise InputError(
            f"{location} has {frames} frames, or {frames / self.rate:.2f} s at `rate: "
            f"{self.rate:g}`, but {clip.path} lasts {duration:.2f} s. Check the rate, and that "
            "the matrix has a row for every frame, silence included"
        )

    def _check(self, frames: Floats, location: Location) -> None:
        if not np.isfinite(frames).all():
            raise InputError(f"{location} holds NaN or infinite values")
        if self.distance != "cosine" and (frames.min() < 0 or frames.max() > 1.01):
            raise InputError(
                f"{location} has values outside 0 to 1, and `distance: {self.distance}` needs "
                "posteriors. Set `distance: cosine` for features; undo the log of log posteriors"
            )
