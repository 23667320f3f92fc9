"""Refusing to search where it would hang.

OpenMP and polars start threads, which a fork does not copy, and would wait for them for ever.
"""

import multiprocessing
import os
import threading

import polars as pl

from qbe_py.errors import InputError

_PATIENCE_SECONDS = 5
_first_process = os.getpid()
_searching_process: int | None = None


def refuse_after_fork() -> None:
    """Raise in a process that was forked from one that had searched, or had used polars."""
    global _searching_process
    process = os.getpid()
    if _searching_process is None and (not _may_be_forked() or _polars_answers()):
        _searching_process = process
    if _searching_process != process:
        raise InputError(
            "cannot search in a process that was forked after a search, or after a use of polars. "
            'Use threads, or multiprocessing.get_context("spawn")'
        )


def _may_be_forked() -> bool:
    return os.getpid() != _first_process or multiprocessing.parent_process() is not None


def _polars_answers() -> bool:
    table = pl.DataFrame({"number": [2, 1]})
    trial = threading.Thread(
        target=lambda: table.sort("number").lazy().unique().collect(), daemon=True
    )
    trial.start()
    trial.join(_PATIENCE_SECONDS)
    return not trial.is_alive()
