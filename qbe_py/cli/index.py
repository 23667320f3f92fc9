"""`qbe index`"""

import argparse
import logging
from pathlib import Path

from qbe_py.index.index import Index

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", metavar="AUDIO", type=Path, help="a folder, or one recording")
    parser.add_argument("index", metavar="INDEX", type=Path, help="the index's folder")
    add_options(parser)


def add_options(parser: argparse.ArgumentParser) -> None:
    """Those that `qbe search` shares."""
    parser.add_argument(
        "--system",
        metavar="NAME",
        help="by default the index's own, or else `neural` if that extra is installed, or `light`",
    )
    parser.add_argument("--config", metavar="FILE", type=Path, help="YAML with systems of your own")
    parser.add_argument(
        "--channel", metavar="N", type=positive, help="1 is left, 2 right (default: all, mixed)"
    )
    parser.add_argument("--threads", metavar="N", type=positive, help="default: every core")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def run(args: argparse.Namespace) -> int:
    return int(bool(build(args.audio, args.index, args).summary.faults))


def build(audio: Path, folder: Path | None, args: argparse.Namespace) -> Index:
    index = Index.build(
        audio,
        folder,
        system=args.system,
        config=args.config,
        channel=args.channel,
        threads=args.threads,
        progress=True,
    )
    counts = {key: value for key, value in vars(index.summary).items() if key != "faults"}
    counts["could not be indexed"] = len(index.summary.faults)
    changes = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    size = f"{len(index.recordings):,} recording(s), {index.seconds / 60:,.1f} minutes"
    log.info(f"{index.path} holds {size}: {changes}")
    return index
