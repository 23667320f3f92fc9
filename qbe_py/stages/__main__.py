"""Run one job: `python -m qbe_py.stages MODULE.FUNCTION --PARAMETER VALUE ...`.

The function's annotations say how to read each value: a list of paths takes any number of
words, a path or a string is itself, and all else is JSON. A parameter with no value is left out.
"""

import argparse
import faulthandler
import gc
import importlib
import logging
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec

from qbe_py.errors import InputError
from qbe_py.stages.seals import seal


def main(stage: str, *argv: str) -> None:
    # Libraries size their thread pools as they load. Stages start their own threads over BLAS.
    os.environ["POLARS_MAX_THREADS"] = os.environ.get("OMP_NUM_THREADS", "1")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    gc.set_threshold(500_000)  # As in cli/main.py.
    faulthandler.enable()
    # The workflow repeats the lines that start with `warning: `.
    logging.addLevelName(logging.WARNING, "warning")
    logging.basicConfig(level=logging.INFO, format="%(levelname)s: %(message)s")
    module, _, name = stage.rpartition(".")
    function = getattr(importlib.import_module(f"qbe_py.{module}"), name)
    hints = get_type_hints(function)
    del hints["return"]
    parser = argparse.ArgumentParser(stage, allow_abbrev=False)
    for parameter in hints:
        parser.add_argument(f"--{parameter}", nargs="*")
    given = vars(parser.parse_args(argv))
    try:
        function(**{key: _value(words, hints[key]) for key, words in given.items() if words})
        for out in given.get("out") or ():
            seal(Path(out))
    except (InputError, OSError) as error:
        sys.exit(f"qbe: {error}")


def _value(words: list[str], hint: Any) -> Any:
    if hint == Sequence[Path]:
        return [Path(word) for word in words]
    [word] = words
    if Path in (hint, *get_args(hint)):
        return Path(word)
    return (
        word if hint is str or get_origin(hint) is Literal else msgspec.json.decode(word, type=hint)
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
