"""`qbe run`: Snakemake, on the workflow that is packaged with qbe."""

import argparse
import os
import sys

from qbe_py.config import WORKFLOW


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.prefix_chars = "\0"  # Every option is Snakemake's, --help too.
    parser.add_argument("arguments", nargs=argparse.REMAINDER)


def run(args: argparse.Namespace) -> int:
    arguments = list(args.arguments)
    for k, argument in enumerate(arguments):
        packaged = WORKFLOW / "workflow/profiles" / argument
        if k and arguments[k - 1] == "--profile" and argument.isalpha() and packaged.is_dir():
            arguments[k] = str(packaged)
    chooses_cores = ("-c", "--cores", "-j", "--jobs", "--profile", "-e", "--executor")
    words = [word.partition("=")[0].rstrip("0123456789") for word in arguments]
    cores = [] if set(words) & set(chooses_cores) else ["--cores", "all"]
    snakemake = [
        sys.executable,
        "-P",
        "-m",
        "snakemake",
        "--snakefile",
        str(WORKFLOW / "Snakefile"),
    ]
    os.execv(sys.executable, [*snakemake, *cores, *arguments])
