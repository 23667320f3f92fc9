"""qbe prepare: turn a publisher's download into a corpus in the folder layout."""

import argparse
import tempfile
from pathlib import Path

from qbe_py.corpora import prepare
from qbe_py.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", choices=["mboshi", "librispeech"])
    parser.add_argument("download", type=Path, metavar="DOWNLOAD", help="the unpacked download")
    parser.add_argument("out", type=Path, metavar="OUT", help="a new folder, such as data/mboshi")
    parser.add_argument(
        "--alignments",
        type=Path,
        metavar="FOLDER",
        help="LibriSpeech's TextGrids, with tiers of words and phones (default: under DOWNLOAD)",
    )


def run(args: argparse.Namespace) -> int:
    out: Path = args.out.resolve()
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{args.out}: is not empty. Give a new folder.")
    if args.corpus == "mboshi":
        plans = prepare.plan_mboshi(args.download)
    else:
        plans = prepare.plan_librispeech(args.download, args.alignments or args.download)
    out.parent.mkdir(parents=True, exist_ok=True)
    # Half a corpus would be scored without complaint, so it appears whole or not at all.
    with tempfile.TemporaryDirectory(prefix=".qbe-", dir=out.parent) as scratch:
        whole = Path(scratch, "corpus")
        for split, plan in plans.items():
            prepare.write(plan, whole / split)
        whole.replace(out)
    for split, plan in plans.items():
        print(f"{args.out / split}: {len(plan.archive)} recordings, {len(plan.queries)} queries")
    return 0
