"""The SQLite database of a marks file: its tables, its version and its transactions."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from qbe_py.errors import InputError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"qbeM")
_WAIT_SECONDS = 30
"""For another program's write to end."""

_TABLES = """
CREATE TABLE terms (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    spelling TEXT NOT NULL DEFAULT '',
    searched INTEGER NOT NULL DEFAULT 0,
    changes INTEGER NOT NULL DEFAULT 0,
    deleted INTEGER NOT NULL DEFAULT 0
);
CREATE UNIQUE INDEX term_names ON terms (name) WHERE NOT deleted;
CREATE TABLE recordings (
    digest TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    path BLOB NOT NULL,
    size INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL
);
CREATE TABLE examples (
    id INTEGER PRIMARY KEY,
    term INTEGER NOT NULL REFERENCES terms,
    name TEXT NOT NULL,
    digest TEXT NOT NULL,
    start REAL NOT NULL,
    end REAL NOT NULL,
    channel INTEGER,
    deleted INTEGER NOT NULL DEFAULT 0,
    flac BLOB,
    UNIQUE (term, digest, start, end)
);
CREATE TABLE hits (
    id INTEGER PRIMARY KEY,
    term INTEGER NOT NULL REFERENCES terms,
    digest TEXT NOT NULL REFERENCES recordings,
    start REAL NOT NULL,
    end REAL NOT NULL,
    channel INTEGER,
    mark TEXT NOT NULL DEFAULT '' CHECK (mark IN ('', 'right', 'wrong')),
    score REAL,
    probability REAL,
    log_odds REAL,
    copies TEXT,
    moved INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX hit_places ON hits (term, digest, start);
CREATE INDEX hit_recordings ON hits (digest);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE transcripts (name TEXT PRIMARY KEY, digest TEXT NOT NULL, contents BLOB NOT NULL)
"""


def is_database(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


class Database:
    """One connection, which threads take in turn.

    SQLite's default journal leaves a single file at rest, and syncs it at each commit.
    """

    def __init__(self, path: Path) -> None:
        """Opens the file, or makes it if it is missing or empty."""
        self.path = path
        self._lock = threading.RLock()
        with self._reporting():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                path, _WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
        if self._is_empty():
            self._create()
        if self.value("PRAGMA application_id") != _APPLICATION_ID:
            raise InputError(f"{path}: is another program's database, not a marks file")
        if self.value("PRAGMA user_version") > FORMAT_VERSION:
            raise InputError(f"{path}: written by a newer qbe. Upgrade qbe to read it")

    def run(self, statement: str, *values: object) -> list[Any]:
        """Runs one statement, and returns its rows."""
        with self._lock, self._reporting():
            return self._connection.execute(statement, values).fetchall()

    def value(self, statement: str, *values: object) -> Any:
        """The first cell of the first row, or None."""
        rows = self.run(statement, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Keeps all of the block's changes or none. An inner block is part of the outer one."""
        with self._lock, self._reporting():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            with self._connection:
                yield

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def _is_empty(self) -> bool:
        return not self.value("SELECT count(*) FROM sqlite_master")

    def _create(self) -> None:
        with self.transaction():
            if self._is_empty():  # Another qbe may have been quicker.
                for statement in _TABLES.split(";"):
                    self.run(statement)
                self.run(f"PRAGMA application_id = {_APPLICATION_ID}")
                self.run(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path}: cannot be used as a marks file: {error}") from error
