"""qbe score: a benchmark's figures for a hits file."""

import argparse
import math
import sys
from pathlib import Path
from typing import Any

import polars as pl

from qbe_py.corpora.rules import Protocol, Rules
from qbe_py.errors import InputError
from qbe_py.evaluation.detection import sweep
from qbe_py.evaluation.scoring import Report, score
from qbe_py.evaluation.truth import Sources
from qbe_py.export.names import as_text, one_line
from qbe_py.files import replacing

_RULES = {
    "nist": "NIST's rules: each occurrence is a target",
    "sws2013": "SWS 2013's rules: NIST's, at other costs",
    "quesst": "QUESST's rules: a trial is a query and a recording",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "hits", type=Path, metavar="HITS", help="TSV, CSV, JSON Lines, stdlist or kwslist"
    )
    rules = add_truth_and_rules(parser, required=True)
    _number(rules, "--threshold", -math.inf, math.inf, "decide YES from this score up")
    _number(rules, "--default-score", -math.inf, math.inf, "of a trial with no hit (quesst)")

    outputs = parser.add_argument_group("further output")
    _file(outputs, "--by-term", "a tab-separated table with a row for each query")
    _file(outputs, "--det", "the DET curve, as .png, .pdf or .svg")
    _file(outputs, "--twv", "TWV against the threshold, as .png, .pdf or .svg")


def add_truth_and_rules(parser: argparse.ArgumentParser, required: bool) -> argparse._ArgumentGroup:
    """Add the options that `qbe compare` shares, and give the group of the rules."""
    truth = parser.add_argument_group("the truth")
    _file(truth, "--reference", "RTTM, CTM, TextGrid or EAF, or a folder of them", required)
    truth.add_argument("--tier", help="the tier of words in a TextGrid or EAF")
    _file(truth, "--terms", "a term list, or a table of query and term (default: queries' names)")
    searched = truth.add_mutually_exclusive_group()
    _file(searched, "--ecf", "the excerpts that were searched")
    searched.add_argument("--audio", type=Path, metavar="FOLDER", help="or else the recordings")
    truth.add_argument(
        "--subset", action="store_true", help="leave out hits on unlisted terms and recordings"
    )

    rules = parser.add_argument_group("the rules")
    rules.add_argument(
        "--protocol", choices=list(_RULES), help="default: nist with --ecf, else quesst"
    )
    _number(rules, "--cost-miss", 0, math.inf, "default: 1 (nist), else 100")
    _number(rules, "--cost-fa", 0, math.inf, "of a false alarm; default: 0.1 (nist), else 1")
    priors = "0.0001 (nist), 0.00015 (sws2013), 0.0008 (quesst)"
    _number(rules, "--prior", 0, 1, f"of a target; default: {priors}")
    return rules


def truth_and_rules(args: argparse.Namespace) -> dict[str, Any]:
    """The values of those options, but for the reference."""
    names = ("terms", "ecf", "audio", "tier", "subset", *Rules.__struct_fields__)
    return {name: getattr(args, name) for name in names}


def run(args: argparse.Namespace) -> int:
    _check_outputs(args)
    sources = Sources(args.reference, args.terms, args.ecf, args.audio, args.tier, args.subset)
    protocol: Protocol = args.protocol or ("nist" if args.ecf else "quesst")
    rules = Rules(protocol, args.cost_miss, args.cost_fa, args.prior)
    report = score(args.hits, sources, rules, args.threshold, args.default_score)
    if args.by_term:
        with replacing(args.by_term) as scratch:
            table = report.by_term.with_columns(as_text(pl.col(pl.String)))
            table.write_csv(scratch, separator="\t", float_precision=8)
    if args.det or args.twv:
        _plot(report, args)
    chosen = [] if args.protocol else [f"scored by {_RULES[protocol]} (see --protocol)"]
    for note in chosen + report.notes:
        print(f"qbe: {one_line(note)}", file=sys.stderr)
    for name, value in report.metrics.items():
        # A rounded threshold could fall above the very score that it stands for.
        exact = name == "mtwv_threshold" or isinstance(value, int)
        print(f"{name}\t{value}" if exact else f"{name}\t{value:z.6f}")
    return 0


def _check_outputs(args: argparse.Namespace) -> None:
    taken = [path.resolve() for path in (args.hits, args.reference, args.terms, args.ecf) if path]
    for out in filter(None, (args.by_term, args.det, args.twv)):
        if out.resolve() in taken:
            raise InputError(f"{out}: is given twice, and would be overwritten")
        taken.append(out.resolve())
        if out is not args.by_term and out.suffix.lower() not in (".png", ".pdf", ".svg"):
            raise InputError(f"{out}: a plot's name must end in .png, .pdf or .svg")
    if args.by_term and args.by_term.suffix.lower() not in (".tsv", ".txt"):
        raise InputError(f"{args.by_term}: the table's name must end in .tsv or .txt")


def _plot(report: Report, args: argparse.Namespace) -> None:
    from qbe_py.evaluation.figures import det_plot, twv_plot

    if args.det:
        curves = {args.hits.name: sweep(report.outcomes).term_weighted}
        det_plot(curves, "Term-weighted detection error trade-off", args.det)
    if args.twv:
        twv_plot(report.outcomes, report.metrics["beta"], args.twv)


def _file(
    group: argparse._ActionsContainer, option: str, summary: str, required: bool = False
) -> None:
    group.add_argument(option, type=Path, metavar="FILE", help=summary, required=required)


def _number(
    group: argparse._ArgumentGroup, option: str, low: float, high: float, summary: str
) -> None:
    def number(text: str) -> float:
        if not low < float(text) < high:
            raise argparse.ArgumentTypeError(f"must be above {low:g} and below {high:g}")
        return float(text)

    group.add_argument(option, type=number, metavar="X", help=summary)
