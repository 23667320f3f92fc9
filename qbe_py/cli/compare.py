"""qbe compare: the paired differences of two systems, or of two hits files."""

import argparse
from pathlib import Path

from qbe_py.cli.score import add_truth_and_rules, truth_and_rules
from qbe_py.evaluation.comparison import compare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("a", type=Path, metavar="A", help="results/EXPERIMENT/SYSTEM, or a hits file")
    add("b", type=Path, metavar="B", help="the same. The differences are A less B")
    add_truth_and_rules(parser, required=False)


def run(args: argparse.Namespace) -> int:
    found = compare(args.a, args.b, args.reference, **truth_and_rules(args))
    print("metric\ta\tb\tdifference\tlow\thigh\tp")
    for name, difference in found.items():
        figures = (difference.a, difference.b, *difference, difference.p)
        print(name, *(f"{figure:z.4f}" for figure in figures), sep="\t")
    return 0
