"""Clocks, and the rows of results/benchmarks.tsv."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

Row = dict[str, Any]


def seconds(work: Callable[[], object], runs: int = 5, patience: float = 6) -> float:
    """The least of up to `runs` runs. No new one starts after `patience` seconds."""
    times: list[float] = []
    while len(times) < runs and sum(times) < patience:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command(arguments: Sequence[object]) -> tuple[float, int]:
    """The seconds and the peak megabytes of one `qbe` command, started afresh."""
    # A child starts with its parent's peak, so a small process in between does the measuring.
    probe = (
        "import resource, subprocess, sys, time; start = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    qbe = [sys.executable, "-m", "qbe_py", *map(str, arguments)]
    done = subprocess.run([sys.executable, "-c", probe, *qbe], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    elapsed, peak = done.stdout.split()
    return float(elapsed), int(peak) >> (20 if os.uname().sysname == "Darwin" else 10)


def row(
    case: str, ours: float, peer: str | None = None, theirs: float | None = None, **more: Any
) -> Row:
    ratio = theirs and round(theirs / ours, 1)
    times = {"ours_s": round(ours, 4), "peer_s": theirs and round(theirs, 4)}
    return {"case": case, "peer": peer, **times, "ratio": ratio, **more}
