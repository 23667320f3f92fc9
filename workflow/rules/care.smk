# Keeping a run within memory, repairing its artifacts, and reporting on its jobs.
#
# Snakemake has neither its executor nor its graph of jobs until the Snakefile has been read. So
# the first two are input functions, of no inputs, of `manifest`, on which every target depends.

import functools
import shutil
from pathlib import Path

from snakemake.logging import logger

from qbe_py.stages import seals
from qbe_py.stages.jobs import Jobs
from qbe_py.stages.memory import budget_mb

jobs = Jobs()
logger.addFilter(jobs)


def limit_memory(w):
    """Give local jobs a total of memory, without which Snakemake ignores each one's `mem_mb`."""
    given = {"mem", "mem_mb", "mem_mib"} & set(workflow.global_resources)
    if workflow.local_exec and workflow.is_main_process and not given:
        workflow.register_resource("mem_mb", budget_mb())
    return []


def remake_damaged(w):
    if workflow.is_main_process:
        force_damaged(w.experiment)
    return []


@functools.cache
def force_damaged(experiment):
    for path in seals.damaged(Path("results", experiment)):
        workflow.dag.forcefiles.add(str(path))
        message = f"qbe: {path} is damaged or was changed, and is made again where it is needed"
        if path.suffix == ".tsv" and not workflow.dryrun:
            # A table may have been edited on purpose.
            kept = path.with_name(f"{path.name}.{path.stat().st_mtime_ns}.bak")
            message += f". {shutil.copyfile(path, kept)} is a copy"
        logger.warning(message)
