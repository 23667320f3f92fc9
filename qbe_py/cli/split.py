"""`qbe split`"""

import argparse
import logging
from pathlib import Path

from qbe_py.cli.index import positive
from qbe_py.export.word_times import SUFFIXES, check_word_times
from qbe_py.wordlists.entries import split

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("wordlist", metavar="WORDLIST", help="a recording, or a span of one (list.wav@30-600)")
    add("--out", metavar="FILE", type=Path, required=True, help=f"one of {' '.join(SUFFIXES)}")
    add("--words", metavar="FILE", type=Path, help="its words, in order (default: number them)")
    add("--channel", metavar="N", type=positive, help="1 is left, 2 right (default: all, mixed)")


def run(args: argparse.Namespace) -> int:
    check_word_times(args.out, [args.wordlist])
    takes = split(args.wordlist, args.words, channel=args.channel)
    takes.save(args.out)
    entries = len({take.word for take in takes})
    log.info(f"Wrote {entries:,} entries, in {len(takes):,} takes, to {args.out}")
    return 0
