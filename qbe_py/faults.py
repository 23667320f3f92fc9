"""Letting one bad item be reported while the rest go on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from qbe_py.errors import InputError

OnFault = Callable[[InputError], object] | None
"""Is told of each item that is left out. With None, the first fault is raised."""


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
