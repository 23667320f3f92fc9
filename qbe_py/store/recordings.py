"""The recordings of an archive, held as columns so that a large one opens at once."""

import fnmatch
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.audio.clip import Clip
from qbe_py.errors import InputError

ColumnReader = Callable[[str], Sequence[Any]]
"""Gives the values of `duration`, or of a field of `Clip`, for every recording."""


class Recordings(Mapping[str, Clip]):
    """Clips by name and by number. Each column is read when it is first needed."""

    def __init__(self, column: ColumnReader, root: str = "") -> None:
        """Paths that are relative start from `root`."""
        self.column, self._root = cache(column), root
        self.durations: Floats = np.asarray(self.column("duration"), float)

    @classmethod
    def of(cls, clips: Sequence[Clip], durations: Sequence[float]) -> "Recordings":
        def column(name: str) -> Sequence[Any]:
            return durations if name == "duration" else [getattr(clip, name) for clip in clips]

        return cls(column)

    def __len__(self) -> int:
        return len(self.durations)

    def __iter__(self) -> Iterator[str]:
        return iter(self.column("name"))

    def __getitem__(self, name: str) -> Clip:
        return self.clip(self.number(name))

    def number(self, name: str) -> int:
        return self._numbers[name]

    def clip(self, number: int) -> Clip:
        fields = {name: self.column(name)[number] for name in Clip.__struct_fields__}
        fields["path"] = os.path.join(self._root, fields["path"])  # noqa: PTH118 (speed)
        return Clip(**fields)

    def holding(self, span: Clip) -> list[int]:
        """The numbers of the recordings that are made from the span's file and channel."""
        file = Path(span.path).resolve()
        file_names = {Path(span.path).name, file.name}
        namesakes = sorted(k for name in file_names for k in self._by_file_name.get(name, ()))
        return [
            number
            for number, clip in zip(namesakes, map(self.clip, namesakes), strict=True)
            if Path(clip.path).resolve() == file
            and (span.channel == clip.channel or None in (span.channel, clip.channel))
        ]

    def matching(self, patterns: Iterable[str]) -> Ints:
        """The numbers of the recordings that any of the patterns picks.

        A pattern may hold `*` and `?`, and ignores letter case. It picks a recording by its name,
        its file, its speaker, or any folder that it is in.
        """
        labels = [
            _folded(f"/{name}/\n/{path}/\n/{speaker}/")
            for name, path, speaker in zip(
                *map(self.column, ("name", "path", "speaker")), strict=True
            )
        ]
        picked: set[int] = set()
        for pattern in patterns:
            fits = _label_test(pattern, self._root)
            if not (numbers := [k for k, label in enumerate(labels) if fits(label)]):
                raise InputError(
                    f"no recording, folder or speaker fits '{pattern}'. Recordings have names "
                    f"such as '{self.column('name')[0]}', and * stands for any text"
                )
            picked.update(numbers)
        return np.array(sorted(picked), np.int64)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self)}

    @cached_property
    def _by_file_name(self) -> dict[str, list[int]]:
        numbers = defaultdict(list)
        for number, path in enumerate(self.column("path")):
            numbers[path.rpartition("/")[2]].append(number)
        return numbers


def _label_test(pattern: str, root: str) -> Callable[[str], bool]:
    """Whether the pattern fits whole parts, between slashes, of any line of a label."""
    if root and (path := Path(pattern).absolute()).is_relative_to(root) and os.path.exists(path):  # noqa: PTH110
        # A path, as a shell completes it.
        pattern = "*" if path == Path(root) else str(path.relative_to(root))
    parts = _folded(pattern.replace("\\", "/").strip("/") or "\0").replace("[", "[[]")
    fits = re.compile(fnmatch.translate(f"*/{parts}/*")).match
    return lambda label: any(map(fits, label.split("\n")))


def _folded(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()
