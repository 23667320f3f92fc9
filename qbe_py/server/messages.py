"""The engine's messages, which are written for a terminal, as the page shows them."""

import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from qbe_py.errors import InputError
from qbe_py.server.project import project

_IN_THE_PAGE = {
    r"([^\s/]+)-[0-9a-f]{12}\.flac": r"\1",  # An example, as it is written out for a search.
    r" `qbe languages` lists them all": "",
    r"^the voice": "The voice",
    r"another --language": "another language in Settings",
    r"--language (?=must)": "The language in Settings ",
    r"--language (\S+?)(?=[,.]?(\s|$))": r"the language \1 in Settings",
    r"--respellings": "Settings",
    r"--transcripts": "Transcripts in Settings",
    r"--(transcript-)?tier": "the field Tier",
    r"there is no query that can be searched for": "Give this term an example or a spelling",
    r"Run `qbe split` without.*": "Leave the words empty to have them numbered, and rename them",
    r"Run `qbe index`[^.]*": "Choose “Look for new recordings” in Settings",
}


class Notes(logging.Handler):
    """What the user would have read in a terminal: faults, and this thread's log."""

    def __init__(self, level: int) -> None:
        super().__init__(level)
        self._lines: list[str] = []
        self._thread = threading.get_ident()

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self._lines.append(record.getMessage())

    def fault(self, error: InputError) -> None:
        self._lines.append(str(error))

    def lines(self) -> list[str]:
        return [for_the_page(line) for line in dict.fromkeys(self._lines)]


@contextmanager
def taking_notes(level: int = logging.WARNING) -> Iterator[Notes]:
    notes, log = Notes(level), logging.getLogger("qbe_py")
    log.addHandler(notes)
    try:
        yield notes
    finally:
        log.removeHandler(notes)


def for_the_page(message: str) -> str:
    """Names the page's controls in place of options, and uploads without the server's folder."""
    message = re.sub(rf"{re.escape(str(project().scratch))}/[^/\s]+/", "", message)
    for pattern, wording in _IN_THE_PAGE.items():
        message = re.sub(pattern, wording, message)
    return message
