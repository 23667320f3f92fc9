"""Telling a file that is just as qbe wrote it from one that the user has edited or made."""

import hashlib
from contextlib import suppress
from pathlib import Path

from qbe_py.files import cache_folder, digest_of


def note_written(path: Path) -> None:
    # Without its receipt the file merely counts as the user's.
    with suppress(OSError):
        receipt = _receipt(path)
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.write_text(digest_of(path))


def is_as_written(path: Path) -> bool:
    receipt = _receipt(path)
    return receipt.is_file() and receipt.read_text() == digest_of(path)


def _receipt(path: Path) -> Path:
    return cache_folder() / "written" / hashlib.sha256(bytes(path.resolve())).hexdigest()
