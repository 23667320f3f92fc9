"""Telling how far an update has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm

Progress = Callable[[str, float, float], object]
"""Is told a stage's name, how much of it is done, and how much there is."""

_COUNTS = {
    "Reading": "{n:,.0f} of {total:,.0f} files",
    "Indexing": "{n:,.1f} of {total:,.1f} minutes",
}
_QUIET_SECONDS = {"Reading": 2.0}
"""A stage that is over sooner than this shows no bar."""


@contextmanager
def reporter(progress: bool | Progress) -> Iterator[Progress]:
    """The function that was given, or one that draws bars (True), or one that does nothing."""
    if progress is not True:
        yield progress or (lambda stage, done, total: None)
        return
    bars = _Bars()
    try:
        yield bars.show
    finally:
        bars.close()


class _Bars:
    def __init__(self) -> None:
        self._bar: tqdm[Any] | None = None

    def show(self, stage: str, done: float, total: float) -> None:
        from tqdm import tqdm

        if self._bar is None or self._bar.desc != stage:
            self.close()
            count = _COUNTS.get(stage, "{percentage:.0f}%")
            self._bar = tqdm(
                desc=stage,
                total=total,
                bar_format="{desc} |{bar}| " + count + ", {remaining} left",
                mininterval=0.2 if sys.stderr.isatty() else 20,
                delay=_QUIET_SECONDS.get(stage, 0),
                smoothing=0.02,
            )
        self._bar.update(min(done, total) - self._bar.n)
        if done >= total:
            self.close()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None
