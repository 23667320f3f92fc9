"""Dispatch to a subcommand, importing only the one that runs."""

import argparse
import atexit
import gc
import importlib
import logging
import os
import sys
from collections.abc import Sequence

from qbe_py.errors import InputError

COMMANDS = {
    "serve": "search, listen and mark in a browser",
    "search": "find spoken queries in recordings",
    "export": "put confirmed hits into copies of your ELAN or Praat files, a table or clips",
    "index": "build or update the index of a folder of recordings",
    "align": "find the time of each word of transcribed sentences",
    "split": "cut a recorded wordlist into its entries",
    "languages": "list the languages whose spelling can be read",
    "score": "score hits against a reference",
    "compare": "give the paired differences of two systems or hits files",
    "inspect": "summarise an artifact or a hits file, and draw a stream or a hit",
    "prepare": "turn a downloaded corpus into a benchmark folder",
    "run": "run the Snakemake workflow",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Each subcommand's module has `add_arguments(parser)` and `run(args)`, giving the status."""
    # Importing torch and transformers makes millions of lasting objects. Collecting seldom, and
    # not at all on the way out, saves a quarter of a search's time.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser(
        prog="qbe", description="Find a spoken word in untranscribed speech."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if argv and argv[0] == name:
            module = importlib.import_module(f"qbe_py.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args = parser.parse_args(argv)
    log = logging.getLogger("qbe_py")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    try:
        return args.run(args)
    except BrokenPipeError:
        # The reader has all it wants, as `head` does. Keep the last flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        print(f"qbe: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("qbe: interrupted", file=sys.stderr)
        return 130
