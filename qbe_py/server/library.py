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


class Library:
    def __init__(self, folder: Path, build: Build, index: Index | None = None) -> None:
        """`folder` holds the recordings. `index` is searched until `update` has a newer one."""
        self.folder, self._build = folder, build
        self.edition = Edition(index) if index else None
        self.stage: Stage | None = None
        """Of the update that is under way."""
        self.fault = ""
        """Why the last update failed."""
        self._starting = threading.Lock()

    def current(self) -> Edition:
        if self.edition is None:
            raise InputError("The recordings are not indexed yet. Try again when they are")
        return self.edition

    def update(self) -> None:
        """Starts to index new and changed recordings, unless that is under way."""
        with self._starting:
            if self.stage is None:
                self.stage, self.fault = Stage("Looking for recordings"), ""
                threading.Thread(target=self._update, daemon=True).start()

    def warm_up(self) -> None:
        """Starts a search for nothing, so that the user's first one finds the encoder loaded."""
        threading.Thread(target=self._search_once, daemon=True).start()

    def _update(self) -> None:
        try:
            self.edition = Edition(self._build(self._note))
        except Exception as error:
            # Whatever it was, the page must not wait for ever.
            log.error(f"qbe: {error}", exc_info=not isinstance(error, InputError | OSError))
            self.fault = str(error) or type(error).__name__
        self.stage = None
        if self.edition:
            self._search_once()

    def _note(self, name: str, done: float, total: float) -> None:
        self.stage = Stage(name, done, total)

    def _search_once(self) -> None:
        index = self.current().index
        first = index.recordings.clip(0)
        with suppress(InputError):
            index.search([Query("", (replace(first, end=first.start + 1),))], top=1)
