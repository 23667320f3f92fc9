"""Files that the page sends."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unicodedata import normalize

import flask

from qbe_py.errors import InputError
from qbe_py.export.names import file_name
from qbe_py.server.project import project

MOST_BYTES = 1_000_000_000
MOST_FILES = 5000
"""In one request."""


@contextmanager
def uploaded() -> Iterator[Path]:
    """A folder with the request's files under their own names, for the length of the block."""
    with TemporaryDirectory(dir=project().scratch) as scratch:
        for file in flask.request.files.getlist("files"):
            given = Path(normalize("NFC", file.filename or ""))
            path = Path(scratch, f"{file_name(given.stem)}.{file_name(given.suffix[1:20])}")
            if path.exists():
                raise InputError(f"Two of the files are named {path.name}. Rename one")
            file.save(path)
        yield Path(scratch)
