"""Keeping an index to one writer, and its readers' files from being deleted."""

import errno
import fcntl
import os
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from qbe_py.errors import InputError

_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


class BusyError(InputError):
    """Another process is writing the index."""


@contextmanager
def writing(folder: Path) -> Iterator[None]:
    """Be the only writer of an index."""
    import filelock  # Slow to import, and a search has no need of it.

    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = _acquire(folder)
    except filelock.Timeout:
        raise BusyError(f"{folder}: another qbe is writing this index. Let it finish") from None
    with held:
        yield


def _acquire(folder: Path) -> AbstractContextManager[object]:
    """The system's lock or, on a file system with none, a file that names its owner."""
    import filelock

    try:
        return filelock.FileLock(folder / ".qbe-lock").acquire(blocking=False)
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
    # The wait gives the library time to break the lock of an owner that was killed.
    return filelock.SoftFileLock(folder / ".qbe-owner").acquire(timeout=0.5)


class Pin:
    """A reader's shared lock on a file or folder. It does nothing where there are no locks."""

    def __init__(self, path: Path) -> None:
        self._close = None
        with suppress(OSError):
            descriptor = os.open(path, os.O_RDONLY)
            self._close = weakref.finalize(self, os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_SH)

    def release(self) -> None:
        if self._close:
            self._close()


def is_pinned(path: Path) -> bool:
    # NFS gives an exclusive lock only on a file that is open for writing.
    writable = path.is_file() and os.access(path, os.W_OK)
    descriptor = os.open(path, os.O_RDWR if writable else os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    finally:
        os.close(descriptor)
    return False
