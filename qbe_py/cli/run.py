"""`qbe run`: Snakemake, on the workflow that is packaged with qbe."""

import argparse
from importlib.util import find_spec
from pathlib import Path

from qbe_py.cli.summary import summary
from qbe_py.config import WORKFLOW, read_settings
from qbe_py.errors import InputError
from qbe_py.parallel import available_cores

_PROFILES = WORKFLOW / "workflow/profiles"
_EXECUTORS = {"slurm": "slurm", "generic": "cluster_generic"}
"""The Snakemake plugin that each packaged profile needs."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.prefix_chars = "\0"  # Every option is Snakemake's, --help too.
    parser.add_argument("arguments", nargs=argparse.REMAINDER)


def run(args: argparse.Namespace) -> int:
    from snakemake import cli
    from snakemake.exceptions import print_exception
    from snakemake.logging import logger

    from qbe_py.cli.progress import Progress

    words = with_profiles(args.arguments)
    _check_executor(words)
    progress = Progress()
    try:
        parser, options = cli.parse_args(["--snakefile", str(WORKFLOW / "Snakefile"), *words])
        for path in options.configfile or ():
            read_settings(Path(path))  # Snakemake would name neither the file nor the line.
        if options.cores is None and options.jobs is None and options.executor in (None, "local"):
            options.cores = available_cores()
        asked = (options.dryrun, options.verbose, options.printshellcmds, options.debug_dag)
        if not any(asked) and options.quiet is None:
            logger.addFilter(progress)
        folder = Path(options.directory or "").absolute()
        succeeded = cli.args_to_api(options, parser)
    except (InputError, OSError):
        raise
    except Exception as error:
        print_exception(error)
        return 1
    finally:
        progress.close()
        logger.removeFilter(progress)
    if succeeded and progress.started:
        for target in map(str, options.targets or ["results/demo.tsv"]):
            if _is_table(folder / target):
                print(summary(folder / target, target))
    return int(not succeeded)


def _is_table(target: Path) -> bool:
    others = ("hits", "dev-hits", "choice")
    return target.suffix == ".tsv" and target.stem not in others and target.is_file()


def _check_executor(words: list[str]) -> None:
    for profile, executor in _EXECUTORS.items():
        plugin = f"snakemake_executor_plugin_{executor}"
        if str(_PROFILES / profile) in words and not find_spec(plugin):
            raise InputError(
                f"--profile {profile} needs qbe's `cluster` extra: see docs/cluster.md"
            )


def with_profiles(words: list[str]) -> list[str]:
    """The arguments, with the place of each packaged profile that they name."""
    places = {profile: str(_PROFILES / profile) for profile in _EXECUTORS}
    changed: list[str] = []
    for word in words:
        for part in word.split("=", 1) if word.startswith("--profile=") else [word]:
            changed.append(places.get(part, part) if changed[-1:] == ["--profile"] else part)
    return changed
