"""Snakemake's output on the terminal, cut down to progress and whatever is wrong."""

import logging
import sys
from typing import Any

from snakemake_interface_logger_plugins.common import LogEvent
from tqdm import tqdm

_PREAMBLE = ("Config file", "Assuming unrestricted")
_ABOUT_FAILED_JOBS = (
    "RuleException",
    "Shutting down",
    "Exiting because a job",
    "WorkflowError:\nAt least one job",
)
"""The workflow itself ends with each failed job's cause."""


class Progress(logging.Filter):
    """A filter for Snakemake's logger. It thins what is printed, and leaves the log file whole."""

    def __init__(self) -> None:
        super().__init__()
        self.started = False
        """Whether Snakemake set out to run jobs, as it does not for `--unlock` or `--list`."""
        self._bar: tqdm[Any] | None = None

    def filter(self, record: logging.LogRecord) -> bool:
        # Snakemake replaces its handlers as it starts, so they are found only now.
        for handler in logging.getLogger(record.name).handlers:
            if not isinstance(handler, logging.FileHandler):
                handler.addFilter(self._shown)
        return True

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def _shown(self, record: logging.LogRecord) -> bool:
        fields, text = vars(record), str(record.msg)
        match fields.get("event"):
            case LogEvent.WORKFLOW_STARTED:
                self.started = True
            case LogEvent.RUN_INFO:
                self._count(0, fields["stats"]["total"])
            case LogEvent.PROGRESS:
                self._count(fields["done"], fields["total"])
            case LogEvent.JOB_ERROR | LogEvent.GROUP_ERROR:
                pass
            case _ if record.levelno >= logging.WARNING:
                return not text.startswith(_ABOUT_FAILED_JOBS)
            case _ if self.started:
                return text.startswith("Nothing to be done")
            case _:
                return not text.startswith(_PREAMBLE)
        return False

    def _count(self, done: int, total: int) -> None:
        """Move the bar on a terminal. Elsewhere, print a line for each tenth of the jobs."""
        if not sys.stderr.isatty():
            if done * 10 // total != (done - 1) * 10 // total:
                print(f"{done} of {total} jobs done", file=sys.stderr, flush=True)
            return
        if self._bar is None:
            self._bar = tqdm(total=total, bar_format="{l_bar}{bar}| {n} of {total} jobs, {elapsed}")
        self._bar.total, self._bar.n = total, done
        self._bar.refresh()
        if done == total:
            self._bar.close()
            self._bar = None
