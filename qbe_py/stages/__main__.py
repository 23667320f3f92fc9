"""Run one job: `python -m qbe_py.stages MODULE.FUNCTION --PARAMETER VALUE ...`."""

import argparse
import faulthandler
import gc
import importlib
import logging
import os
import sys
from pathlib import Path

from qbe_py.errors import InputError
from qbe_py.stages.calls import parameters, values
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
    parser = argparse.ArgumentParser(stage, allow_abbrev=False)
    for parameter in parameters(function):
        parser.add_argument(f"--{parameter}", nargs="*", default=[])
    words = vars(parser.parse_args(argv))
    try:
        function(**values(function, words))
        for out in words.get("out", ()):
            seal(Path(out), words)
    except (InputError, OSError) as error:
        sys.exit(f"qbe: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
