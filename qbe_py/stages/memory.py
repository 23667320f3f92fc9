"""How much memory the workflow's jobs may take between them on this machine."""

from collections.abc import Iterator
from pathlib import Path

import psutil

SHARE = 0.9
"""The rest is for Snakemake itself, and for whatever else the user starts."""


def budget_mb(system: Path = Path("/")) -> int:
    """A share of the memory that is free now, or of a container's or batch job's limit if less."""
    return int(SHARE * min([psutil.virtual_memory().available, *_limits(system)]) / 1e6)


def _limits(system: Path) -> Iterator[int]:
    """The limits in bytes of this process's Linux control group, and of those above it."""
    membership = system / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        for level in (group, *group.parents):
            folder = system / "sys/fs/cgroup" / controllers / level
            for file in (folder / "memory.max", folder / "memory.limit_in_bytes"):
                if file.is_file() and (limit := file.read_text().strip()).isdecimal():
                    yield int(limit)
