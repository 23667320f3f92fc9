"""`qbe languages`"""

import argparse

from qbe_py.spelling.languages import languages


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """There are none."""


def run(args: argparse.Namespace) -> int:
    for code, name in languages():
        print(f"{code:18} {name}")
    return 0
