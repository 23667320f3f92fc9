"""`qbe align`"""

import argparse
import logging
from pathlib import Path

from qbe_py.cli.index import positive
from qbe_py.export.word_times import SUFFIXES, check_word_times
from qbe_py.faults import FaultLog
from qbe_py.index.aligning import align_sentences, read_sentences
from qbe_py.spelling.options import SpellingOptions
from qbe_py.spelling.pronunciation import Pronouncer

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sentences",
        metavar="TRANSCRIPTS",
        nargs="+",
        type=Path,
        help="an EAF, a TextGrid, a table with the columns file and text, or a folder of those",
    )
    add("--out", metavar="FILE", type=Path, required=True, help=f"one of {' '.join(SUFFIXES)}")
    add("--tier", metavar="NAME", help="the tier that holds the sentences")
    add("--audio", metavar="FOLDER", type=Path, help="the recordings, if not beside their text")
    SpellingOptions.add_arguments(parser, transcripts=False)
    add("--system", metavar="NAME", help="`neural` by default. `light` needs no download")
    add("--config", metavar="FILE", type=Path, help="YAML with systems of your own")
    add("--channel", metavar="N", type=positive, help="1 is left, 2 right (default: all, mixed)")
    add("--threads", metavar="N", type=positive, help="default: every core")


def run(args: argparse.Namespace) -> int:
    leave_out = FaultLog("Left out: ")
    check_word_times(args.out, [])
    pronouncer = Pronouncer(args.language, args.respellings)
    sentences = read_sentences(args.sentences, args.tier, args.audio, args.channel, leave_out)
    check_word_times(args.out, list(dict.fromkeys(sentence.clip.path for sentence in sentences)))
    times = align_sentences(
        sentences, pronouncer, args.system, args.config, args.threads, leave_out
    )
    times.save(args.out)
    log.info(f"Wrote the times of {len(times):,} words to {args.out}")
    return int(bool(leave_out.count or times.left_out))
