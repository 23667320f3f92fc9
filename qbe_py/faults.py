"""Letting one bad item be reported while the rest go on."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from qbe_py.errors import InputError

log = logging.getLogger(__name__)

OnFault = Callable[[InputError], object] | None
"""Is told of each item that is left out. With None, the first fault is raised."""


class FaultLog:
    """An `OnFault` for a command: it warns of each fault, and counts them for the exit status."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix, self.count = prefix, 0

    def __call__(self, fault: InputError) -> None:
        log.warning(f"{self._prefix}{fault}")
        self.count += 1


def report(fault: InputError, on_fault: OnFault) -> None:
    if on_fault is None:
        raise fault
    on_fault(fault)


@contextmanager
def reporting(on_fault: OnFault) -> Iterator[None]:
    """Report an InputError that ends the block, and carry on after the block."""
    try:
        yield
    except InputError as fault:
        report(fault, on_fault)
