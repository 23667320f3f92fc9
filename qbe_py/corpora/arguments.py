"""Noticing that a shell has spread an archive's recordings over the arguments of `qbe search`."""

import logging
from collections.abc import Sequence
from os.path import abspath, isfile
from pathlib import Path

from qbe_py.audio.decode import probe
from qbe_py.audio.discover import AUDIO_SUFFIXES
from qbe_py.errors import InputError

log = logging.getLogger(__name__)

_LONGEST_WORD = 2.0
"""Seconds. A longer file that is like the archive in length is taken for a recording."""
_LONGEST_QUERY = 60.0


def check_arguments(archive: Path, queries: Sequence[str], typed: bool = False) -> None:
    """Refuse `qbe search anna/*.wav word.wav`, which would search the first file for the others.

    Where the others may be meant as queries, it is only a warning. `typed` says that there are
    typed queries too, so that even one other file may be a recording.
    """
    if not isfile(archive):  # noqa: PTH113
        return
    first = Path(abspath(archive))  # noqa: PTH100
    files = [Path(abspath(query)) for query in queries if isfile(query)]  # noqa: PTH100, PTH113
    # `*/*.wav` spreads over the folders beside the first one.
    near = [
        file
        for file in files
        if file.suffix.lower() in AUDIO_SUFFIXES and file.parent.parent == first.parent.parent
    ]
    if not near or (len(queries) == 1 and not typed):
        return
    advice = "ARCHIVE is one argument: give the folder, as in `qbe search anna word.wav`"
    least = min(max(_LONGEST_WORD, _duration(first) / 3), _LONGEST_QUERY)
    long = next((file for file in near if _duration(file) > least), None)
    folder = {
        file
        for file in first.parent.iterdir()
        if file.suffix == first.suffix and file.name[0] != "."
    }
    # Shells differ in how they sort, but all put the whole of a folder before anything else.
    spread = folder <= {first, *files[: len(folder) - 1]}
    if long and (spread or _duration(long) > _LONGEST_QUERY):
        raise InputError(
            f"only {archive} would be searched, and {long.name} would be a query, though it lasts "
            f"{_duration(long):.1f} s. {advice}. To use long queries, give their folder."
        )
    if long or (spread and len(folder) > 1):
        log.warning(f"Only {archive} is searched: the files after it are queries. {advice}")


def _duration(path: Path) -> float:
    try:
        return probe(path).duration
    except InputError:
        return 0.0  # Reading it will name the cause.
