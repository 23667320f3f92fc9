"""Telling a job's stream files apart."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path


def by_tokenizer(streams: Sequence[Path]) -> dict[str, list[Path]]:
    """Stream files lie in a folder that is named after their tokenizer."""
    shards = defaultdict(list)
    for path in streams:
        shards[path.parent.name].append(path)
    return dict(shards)
