"""`qbe run`: Snakemake, on the workflow that is packaged with qbe."""

import argparse
from pathlib import Path

from qbe_py.cli.summary import summary
from qbe_py.config import WORKFLOW
from qbe_py.parallel import available_cores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.prefix_chars = "\0"  # Every option is Snakemake's, --help too.
    parser.add_argument("arguments", nargs=argparse.REMAINDER)


def run(args: argparse.Namespace) -> int:
    from snakemake import cli
    from snakemake.exceptions import print_exception
    from snakemake.logging import logger

    from qbe_py.cli.progress import Progress

    progress = Progress()
    try:
        words = ["--snakefile", str(WORKFLOW / "Snakefile"), *with_profiles(args.arguments)]
        parser, options = cli.parse_args(words)
        if options.cores is None and options.jobs is None and options.executor in (None, "local"):
            options.cores = available_cores()
        asked = (options.dryrun, options.verbose, options.printshellcmds, options.debug_dag)
        if not any(asked) and options.quiet is None:
            logger.addFilter(progress)
        folder = Path(options.directory or "").absolute()
        succeeded = cli.args_to_api(options, parser)
    except Exception as error:
        print_exception(error)
        return 1
    finally:
        progress.close()
        logger.removeFilter(progress)
    if succeeded and progress.started:
        for target in map(str, options.targets or ["results/demo.tsv"]):
            if target.endswith(".tsv") and Path(target).stem not in ("hits", "dev-hits", "choice"):
                print(summary(folder / target, target))
    return int(not succeeded)


def with_profiles(words: list[str]) -> list[str]:
    """The arguments, with the place of each packaged profile that they name."""
    places = {folder.name: str(folder) for folder in (WORKFLOW / "workflow/profiles").iterdir()}
    changed: list[str] = []
    for word in words:
        for part in word.split("=", 1) if word.startswith("--profile=") else [word]:
            changed.append(places.get(part, part) if changed[-1:] == ["--profile"] else part)
    return changed
