"""What a decoder offers."""

from typing import Protocol

from qbe_py.arrays import Floats


class Source(Protocol):
    """An open audio file. Its faults are InputErrors that name it."""

    rate: int
    channels: int
    frames: int
    warning: str

    def seek(self, frame: int) -> None: ...

    def read(self, frames: int) -> Floats:
        """(frames, channels) float32, or fewer frames where the audio stops."""

    def close(self) -> None: ...
