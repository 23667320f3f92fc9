"""Threads for NumPy work, which releases the GIL."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

T = TypeVar("T")
R = TypeVar("R")


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(function: Callable[[T], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """`map` on threads, reading only a few items ahead so that memory stays bounded."""
    if threads == 1:
        yield from map(function, items)
        return
    pending: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def prefetched(items: Iterator[T]) -> Iterator[T]:
    """The items, each made on another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(next, items, None)
        while (item := upcoming.result()) is not None:
            upcoming = pool.submit(next, items, None)
            yield item


class _BlasLimit:
    """BLAS has one setting for the process, so the last thread to leave restores it.

    threadpoolctl lets only the thread that changed the setting restore it. So a thread of our own
    does both.
    """

    def __init__(self) -> None:
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._lock, self._holders = threading.Lock(), 0
        self._keeper, self._undo = ThreadPoolExecutor(1), ExitStack()
        self._modules = 0
        """How many were imported at the last limit. A new one may bring a BLAS of its own."""

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep BLAS on one thread, so that results do not depend on the number of cores."""
        with self._lock:
            if self._modules != len(sys.modules):
                self._modules = len(sys.modules)
                self._keeper.submit(self._limit).result()
            self._holders += 1
        try:
            yield
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._modules = 0
                    self._keeper.submit(self._undo.close).result()

    def _limit(self) -> None:
        self._undo.enter_context(threadpool_limits(1, "blas"))


single_threaded_blas = _BlasLimit().held
