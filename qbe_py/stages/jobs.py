"""What the jobs of a run have to say, which Snakemake would leave in their logs."""

import logging
import re
from pathlib import Path

from snakemake_interface_logger_plugins.common import LogEvent

_LINES = 25
"""The most that are shown of one log, and the most warnings."""


class Jobs(logging.Filter):
    """Follows Snakemake's log records, and lets all of them pass."""

    def __init__(self) -> None:
        super().__init__()
        self.outputs: list[Path] = []
        self._logs: dict[Path, None] = {}
        self._failed: dict[Path, None] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        fields = vars(record)
        match fields.get("event"):
            case LogEvent.JOB_INFO:
                self.outputs += map(Path, fields["output"])
                for log in map(Path, fields["log"]):
                    self._logs[log] = None
                    self._failed.pop(log, None)  # It is being tried again.
            case LogEvent.JOB_ERROR:
                self._failed |= dict.fromkeys(map(Path, fields["log"]))
            case LogEvent.GROUP_ERROR:
                logs = (Path(log) for job in fields["job_error_info"] for log in job["log"])
                self._failed |= dict.fromkeys(logs)
        return True

    def warnings(self) -> list[str]:
        """Each once, though many jobs may meet the same bad file."""
        lines = (line for log in self._logs for line in _lines(log))
        found = [f"qbe: {line}" for line in dict.fromkeys(lines) if line.startswith("warning: ")]
        if len(found) > _LINES:
            found[_LINES:] = [f"qbe: {len(found) - _LINES:,} more warnings are in the jobs' logs"]
        return found

    def failures(self) -> list[str]:
        """Each cause of failure once, with the first log that has it."""
        causes: dict[str, Path] = {}
        for log in self._failed:
            causes.setdefault(_cause(log), log)
        return [f"A job failed. Its log is {log}:\n{cause}" for cause, log in causes.items()]


def _lines(log: Path) -> list[str]:
    return log.read_text(errors="replace").splitlines() if log.is_file() else []


def _cause(log: Path) -> str:
    lines = _lines(log)
    for number, line in enumerate(lines):
        if re.match("qbe: |Traceback|Fatal Python error", line):
            return "\n".join(lines[number:][-_LINES:])
    guess = (
        "It gave no cause, as when it is killed for its memory or time. To run fewer jobs at "
        "once, give a lower total, as in `--resources mem_mb=4000`."
    )
    return "\n".join([*lines[-_LINES:], guess])
