"""`qbe search`"""

import argparse
import logging
from pathlib import Path

from qbe_py.audio.discover import find_recordings
from qbe_py.cli.index import add_options, build, positive
from qbe_py.corpora.queries import parse_queries
from qbe_py.errors import InputError
from qbe_py.export.destination import FORMATS, check_destination
from qbe_py.index.catalog import CATALOG
from qbe_py.index.index import Index, Top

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
    add("--tier", metavar="NAME", help="the tier of a TextGrid or EAF that holds the queries")
    add_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.out:
        check_destination(args.out, args.format)
    elif args.format:
        raise InputError("--format needs --out")
    index = _index(args)
    faults = list(index.summary.faults)

    def skip(error: InputError) -> None:
        log.warning(f"Not searched for: {error}")
        faults.append(str(error))

    results = index.search(
        args.queries, top=args.top, tier=args.tier, threads=args.threads, on_fault=skip
    )
    if args.out:
        results.save(args.out, args.format)
        log.info(f"Wrote {len(results):,} hits to {args.out}")
    else:
        print(results)
    return int(bool(faults))


def _index(args: argparse.Namespace) -> Index:
    if not (args.archive / CATALOG).is_file():
        # A mistyped query should not wait for hours of indexing to be reported.
        recordings = {clip.name: clip for clip in find_recordings(args.archive, args.channel)}
        parse_queries(args.queries, args.tier, args.channel, recordings)
        return build(args.archive, None, args)
    index = Index(args.archive, args.system, args.config)
    if args.channel not in (None, index.channel):
        raise InputError(
            f"{args.archive}: is not of channel {args.channel}. Give --channel to `qbe index`"
        )
    log.info(f"System: {index.system}")
    return index


def _top(text: str) -> Top:
    return "all" if text.lower() == "all" else positive(text)
