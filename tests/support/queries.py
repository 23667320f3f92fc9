"""Parsing queries in the working folder, against the archive `tapes`."""

from pathlib import Path

from qbe_py.audio.discover import find_recordings
from qbe_py.corpora.queries import parse_queries


def queries(*specs, **options):
    archive = {clip.name: clip for clip in find_recordings(Path("tapes"))}
    found = parse_queries([str(spec) for spec in specs], archive=archive, **options)
    return {query.name: query for query in found}


def places(clips):
    return [(str(Path(c.path).resolve().relative_to(Path.cwd())), c.start, c.end) for c in clips]


def examples(*specs, **options):
    return {name: places(query.examples) for name, query in queries(*specs, **options).items()}
