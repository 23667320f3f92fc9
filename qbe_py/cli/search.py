"""`qbe search`"""

import argparse
import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.discover import discover
from qbe_py.cli.index import add_options, build, positive
from qbe_py.corpora.arguments import check_arguments
from qbe_py.errors import InputError
from qbe_py.export.destination import FORMATS, check_destination
from qbe_py.faults import FaultLog, OnFault
from qbe_py.index.catalog import is_index
from qbe_py.index.index import Index
from qbe_py.index.locks import BusyError
from qbe_py.index.options import channel_number
from qbe_py.index.requests import Requests
from qbe_py.search.listing import Top
from qbe_py.spelling.options import SpellingOptions

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("archive", metavar="ARCHIVE", type=Path, help="an index, a folder, or one recording")
    queries = add(
        "queries",
        metavar="QUERY",
        nargs="+",
        default=[],
        help="a file, a folder, a span (talk.wav@12.3-13.1), a wordlist, a table, a TextGrid or an "
        "EAF. With --text there may be none",
    )
    # With nargs="*", argparse would refuse a QUERY that follows an option.
    queries.required = False
    add("--text", metavar="WORD", action="append", default=[], help="a typed query, or /IPA/")
    add("--words", metavar="FILE", type=Path, help="the words of a recorded wordlist, in order")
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
        "--threshold",
        metavar="P",
        type=_probability,
        help="mark hits YES from this probability up (default: the system's `yes_from`)",
    )
    add(
        "--only",
        metavar="PATTERN",
        action="append",
        help="search just the recordings, folders or speakers that fit. * stands for any text",
    )
    add("--exhaustive", action="store_true", help="search every frame, even of a large archive")
    SpellingOptions.add_arguments(parser)
    add_options(parser)


def run(args: argparse.Namespace) -> int:
    if not (args.queries or args.text):
        raise InputError("give a QUERY, or a typed word with --text")
    check_arguments(args.archive, args.queries, typed=bool(args.text))
    options = _spelling_options(args)
    if args.out:
        inputs = [*map(Path, args.queries), *options.files(), *filter(None, [args.words])]
        check_destination(args.out, args.format, inputs)
    elif args.format:
        raise InputError("--format needs --out")
    skip, note = FaultLog("Left out: "), FaultLog()
    # A mistyped query should not wait for hours of indexing to be reported.
    index = _opened(args) if is_index(args.archive) else None
    queries = _queries(args, index, options, skip)
    index = index or _updated(args)
    results = index.search(
        queries,
        top=args.top,
        only=args.only,
        threshold=args.threshold,
        exhaustive=args.exhaustive,
        threads=args.threads,
        on_fault=skip,
        **options.keywords(),
    )
    if args.out:
        results.save(args.out, args.format, on_fault=note)
        log.info(f"Wrote {len(results):,} hits to {args.out}")
    else:
        print(results)
    return int(bool(skip.count or note.count or index.summary.faults))


def _spelling_options(args: argparse.Namespace) -> SpellingOptions:
    """The options, whose language and files are checked at once."""
    options = SpellingOptions.from_arguments(args)
    if args.text or options != SpellingOptions():
        from qbe_py.alignment.transcripts import transcript_files
        from qbe_py.spelling.pronunciation import Pronouncer

        transcript_files(options.transcript_paths())
        pronouncer = Pronouncer(options.language, options.respellings)
        if not args.queries:
            readings = pronouncer.read(args.text).values()
            if all(isinstance(reading, InputError) for reading in readings):
                raise InputError("\n".join(map(str, readings)))
    if options.transcripts and not options.transcript_tier and not args.queries:
        return replace(options, transcript_tier=args.tier)
    return options


def _queries(
    args: argparse.Namespace, index: Index | None, options: SpellingOptions, on_fault: OnFault
) -> list[Query]:
    recordings: Mapping[str, Clip]
    if index:
        recordings, channel = index.recordings, index.channel
    else:
        channel = channel_number(args.channel)
        recordings = {clip.name: clip for clip in discover(args.archive, channel).clips}
    requests = Requests(recordings, channel, args.tier, bool(options.language), on_fault)
    requests.add(args.queries, args.words)
    requests.add_text(args.text)
    if not requests.queries:
        raise InputError("there is no query that can be searched for")
    return requests.queries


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


def _probability(text: str) -> float:
    with suppress(ValueError):
        if 0 <= (value := float(text)) <= 1:
            return value
    raise argparse.ArgumentTypeError(f"'{text}' is not a probability from 0 to 1, such as 0.8")


def _top(text: str) -> Top:
    return "all" if text.lower() == "all" else positive(text)
