"""`qbe index`"""

import argparse
import logging
from pathlib import Path

from qbe_py.errors import InputError
from qbe_py.index.catalog import is_index
from qbe_py.index.index import Index
from qbe_py.index.options import Channel

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "audio",
        metavar="AUDIO",
        type=Path,
        nargs="?",
        help="a folder, or one recording (default: the index's own folder)",
    )
    parser.add_argument("index", metavar="INDEX", type=Path, help="the index's folder")
    add_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Those that `qbe search` shares."""
    parser.add_argument(
        "--system",
        metavar="NAME",
        help="by default the index's own, or else `neural`. `light` needs no download",
    )
    parser.add_argument("--config", metavar="FILE", type=Path, help="YAML with systems of your own")
    parser.add_argument(
        "--channel",
        metavar="N|mixed",
        type=_channel,
        help="1 is left, 2 right (default: the index's own, or else mixed)",
    )
    parser.add_argument(
        "--prune",
        action="store_true",
        help="drop the indexed recordings that are out of reach, or outside what is given",
    )
    parser.add_argument("--threads", metavar="N", type=positive, help="default: every core")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _channel(text: str) -> Channel:
    return "mixed" if text.lower() in ("mixed", "mix", "all") else positive(text)


def run(args: argparse.Namespace) -> int:
    if args.audio is None and not is_index(args.index):
        raise InputError(f"{args.index}: not an index. To make one, give AUDIO and then INDEX")
    return int(bool(build(args.audio or args.index, args.index, args).summary.faults))


def build(audio: Path, folder: Path | None, args: argparse.Namespace) -> Index:
    index = Index.build(
        audio,
        folder,
        system=args.system,
        config=args.config,
        channel=args.channel,
        prune=args.prune,
        threads=args.threads,
        progress=True,
    )
    size = f"{len(index.recordings):,} recording(s), {index.seconds / 60:,.1f} minutes"
    log.info(f"{index.path} holds {size}: {index.summary}")
    return index
