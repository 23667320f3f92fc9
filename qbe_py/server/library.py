"""The recordings that are served: their index, kept open, and the updating of it."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from qbe_py.audio.clip import Query
from qbe_py.errors import InputError
from qbe_py.index.index import Index
from qbe_py.index.progress import Progress
from qbe_py.server.edition import Edition

log = logging.getLogger(__name__)

Build = Callable[[Progress], Index]
"""Brings the index up to date, and tells its argument how far it has come."""


class Stage(NamedTuple):
    name: str
    done: float = 0
    total: float = 0


class _Closed(BaseException):
    """Ends an update as Ctrl+C would, so that the next one goes on from there."""


class Library:
    def __init__(self, folder: Path, build: Build, index: Index | None = None) -> None:
        """`folder` holds the recordings. `index` is searched until `update` has a newer one."""
        self.folder, self._build = folder, build
        self.edition = Edition(index) if index else None
        self.stage: Stage | None = None
        """Of the update that is under way."""
        self.fault = ""
        """Why the last update failed."""
        self._starting, self._closed = threading.Lock(), False
        self._workers: list[threading.Thread] = []

    def current(self) -> Edition:
        if self.edition is None:
            raise InputError("The recordings are not indexed yet. Try again when they are")
        return self.edition

    def update(self) -> None:
        """Starts to index new and changed recordings, unless that is under way."""
        with self._starting:
            if self.stage is None:
                self.stage, self.fault = Stage("Looking for recordings"), ""
                self._in_background(self._update)

    def warm_up(self) -> None:
        """Starts a search for nothing, so that the user's first one finds the encoder loaded."""
        self._in_background(self._search_once)

    def close(self) -> None:
        """Stops any update at its next step, and waits for it."""
        self._closed = True
        for worker in self._workers:
            worker.join()

    def _in_background(self, work: Callable[[], None]) -> None:
        self._workers.append(threading.Thread(target=work, daemon=True))
        self._workers[-1].start()

    def _update(self) -> None:
        try:
            self.edition = Edition(self._build(self._note))
        except _Closed:
            return
        except Exception as error:
            # Whatever it was, the page must not wait for ever.
            log.error(f"qbe: {error}", exc_info=not isinstance(error, InputError | OSError))
            self.fault = str(error) or type(error).__name__
        self.stage = None
        if self.edition and not self._closed:
            self._search_once()

    def _note(self, name: str, done: float, total: float) -> None:
        if self._closed:
            raise _Closed
        self.stage = Stage(name, done, total)

    def _search_once(self) -> None:
        index = self.current().index
        first = index.recordings.clip(0)
        with suppress(InputError):
            index.search([Query("", (replace(first, end=first.start + 1),))], top=1)
