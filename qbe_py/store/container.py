"""What qbe's HDF5 files share: a kind, a format version, and a write that is all or nothing."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

from qbe_py.errors import DamageError, InputError
from qbe_py.files import replacing

FORMAT_VERSION = 1


class _Sink(io.FileIO):
    """Keeps a failed write from HDF5, which can crash when it cleans up after one."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        view = memoryview(data).cast("B")
        try:
            while view and not self.failure:
                view = view[super().write(view) :]
        except OSError as error:
            self.failure = error
        return memoryview(data).nbytes

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.failure = error
            return 0


@contextmanager
def creating(path: Path, kind: str) -> Iterator[h5py.File]:
    with replacing(path) as scratch, _Sink(scratch, "w+") as sink:
        try:
            with h5py.File(sink, "w") as file:
                file.attrs.update(format=f"qbe-{kind}", format_version=FORMAT_VERSION)
                yield file
        finally:
            if sink.failure:
                raise sink.failure


def opened(path: Path, kind: str | None = None) -> h5py.File:
    try:
        # Finished files never change, and locks fail on some cluster file systems.
        file = h5py.File(path, "r", locking=False, rdcc_nbytes=0)
    except FileNotFoundError:
        raise DamageError(f"{path}: no such file") from None
    except OSError as error:
        # The system's refusal, such as a lack of permission. The file may be sound.
        if error.errno:
            raise InputError(f"{path}: cannot be read: {os.strerror(error.errno)}") from None
        raise DamageError(f"{path}: damaged, or not an HDF5 file: {error}") from None
    found = str(file.attrs.get("format", ""))
    if not found.startswith("qbe-") or (kind and found != f"qbe-{kind}"):
        raise InputError(f"{path}: not a qbe {kind or 'HDF5'} file")
    if file.attrs["format_version"] > FORMAT_VERSION:
        raise InputError(f"{path}: written by a newer qbe. Upgrade qbe to read it")
    return file
