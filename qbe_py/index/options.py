"""What the user has asked of an update."""

from typing import Literal, NamedTuple

from qbe_py.index.progress import Progress
from qbe_py.index.recipe import Choice

Channel = int | Literal["mixed"] | None
"""None is the index's own."""


class Options(NamedTuple):
    choice: Choice
    channel: Channel
    prune: bool
    threads: int
    progress: Progress


def channel_number(channel: Channel) -> int | None:
    """As a Clip has it, where None is all channels mixed."""
    return None if channel == "mixed" else channel
