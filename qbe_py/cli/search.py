"""`qbe search`"""

import argparse
import logging
from pathlib import Path

from qbe_py.audio.discover import discover
from qbe_py.cli.index import add_options, build, positive
from qbe_py.corpora.arguments import check_arguments
from qbe_py.corpora.queries import parse_queries
from qbe_py.errors import InputError
from qbe_py.export.destination import FORMATS, check_destination
from qbe_py.index.catalog import is_index
from qbe_py.index.index import Index
from qbe_py.index.locks import BusyError
from qbe_py.search.searcher import Top

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("archive", metavar="ARCHIVE", type=Path, help="an index, a folder, or one recording")
    add(
        "queries",
        metavar="QUERY",
        nargs="+",
        help="a file, a folder, a span (talk.wav@12.3-13.1), a table, a TextGrid or an EAF",
    )
    add("--out", metavar="FILE", type=Path, help="its extension sets the format (default: print)")
    add("--format", type=str.lower, choices=FORMATS, help="the format, whatever the extension")
    add(
        "--top",
        metavar="N|all",
        type=_top,
        help="hits for each query (default: 10, and any more that are marked YES)",
    )
    add(
        "--tier",
        metavar="NAME",
        help="the tier that holds the queries: a name, a pattern, type=TYPE or participant=NAME",
    )
    add(
        "--only",
        metavar="PATTERN",
        action="append",
        help="search just the recordings, folders or speakers that fit. * stands for any text",
    )
    add("--exhaustive", action="store_true", help="search every frame, even of a large archive")
    add_options(parser)


def run(args: argparse.Namespace) -> int:
    check_arguments(args.archive, args.queries)
    if args.out:
        check_destination(args.out, args.format, map(Path, args.queries))
    elif args.format:
        raise InputError("--format needs --out")
    faults: list[InputError] = []

    def note(fault: InputError) -> None:
        log.warning(str(fault))
        faults.append(fault)

    def skip(fault: InputError) -> None:
        note(InputError(f"Not searched for: {fault}"))

    if is_index(args.archive):
        index, queries = _opened(args), args.queries
    else:
        # A mistyped query should not wait for hours of indexing to be reported.
        channel = None if args.channel == "mixed" else args.channel
        recordings = {clip.name: clip for clip in discover(args.archive, channel).clips}
        queries = parse_queries(args.queries, args.tier, channel, recordings, on_fault=skip)
        if not queries:
            raise InputError("there is no query that can be searched for")
        index = _updated(args)
    results = index.search(
        queries,
        top=args.top,
        tier=args.tier,
        only=args.only,
        exhaustive=args.exhaustive,
        threads=args.threads,
        on_fault=skip,
    )
    if args.out:
        results.save(args.out, args.format, on_fault=note)
        log.info(f"Wrote {len(results):,} hits to {args.out}")
    else:
        print(results)
    return int(bool(faults or index.summary.faults))


def _opened(args: argparse.Namespace) -> Index:
    index = Index(args.archive, args.system, args.config)
    if args.prune or args.channel not in (None, index.channel or "mixed"):
        option = "--prune" if args.prune else f"--channel {args.channel}"
        raise InputError(
            f"{args.archive}: a search leaves an index as it is. Give {option} to `qbe index`"
        )
    log.info(f"System: {index.system}")
    return index


def _updated(args: argparse.Namespace) -> Index:
    """The cache's index of a folder, brought up to date unless another command is doing that."""
    try:
        return build(args.archive, None, args)
    except BusyError:
        index = Index.cached(
            args.archive, system=args.system, config=args.config, channel=args.channel
        )
        if index is None:
            raise
    log.warning(f"Another qbe is updating the index of {args.archive}. Searching it as it was")
    return index


def _top(text: str) -> Top:
    return "all" if text.lower() == "all" else positive(text)
