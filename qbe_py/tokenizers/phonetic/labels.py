"""The class and the speaker of each labelled frame of the training speech."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from qbe_py.arrays import Bools, Ints
from qbe_py.errors import InputError
from qbe_py.features.spectrum import FRAME_RATE
from qbe_py.tokenizers.excerpt import Excerpt, frame_count
from qbe_py.tokenizers.phonetic.phone_map import IGNORED, PhoneMap

HELD_OUT_SHARE = 0.2
MOST_NAMED = 10


@dataclass(frozen=True)
class Labels:
    """Arrays over the frames of all excerpts, laid end to end."""

    classes: Ints
    """IGNORED where there is no label, or one that is left out of training."""
    speakers: Ints
    lengths: Ints
    """(excerpts,) frames."""
    counts: Ints
    """(classes,) frames."""

    @classmethod
    def of(cls, excerpts: Sequence[Excerpt], phone_map: PhoneMap, classes: int) -> "Labels":
        numbers = _numbers(excerpts, phone_map)
        lengths = np.array([frame_count(each.duration, FRAME_RATE) for each in excerpts], int)
        frames = np.full(lengths.sum(), IGNORED)
        for excerpt, own in zip(excerpts, np.split(frames, np.cumsum(lengths)), strict=False):
            for start, end, label in excerpt.phones:
                first, last = (max(0, round(time * FRAME_RATE)) for time in (start, end))
                own[first:last] = numbers[label]
        counts = np.bincount(frames[frames != IGNORED], minlength=classes)
        if np.count_nonzero(counts) < 2:
            raise InputError(
                f"the training speech has phone labels of {np.count_nonzero(counts)} of the "
                f"classes in {phone_map.path}, and training needs at least two"
            )
        return cls(frames, np.repeat(_speakers(excerpts), lengths), lengths, counts)

    def rows(self, classes: Sequence[int]) -> Ints:
        """The frames that belong to any of `classes`."""
        return np.flatnonzero(np.isin(self.classes, classes))

    def held_out(self, rows: Ints, rng: np.random.Generator) -> Bools:
        """Which of `rows` belong to a fifth of their speakers; if they have one, the last fifth."""
        present = np.unique(self.speakers[rows])
        if len(present) == 1:
            return np.arange(len(rows)) >= int(len(rows) * (1 - HELD_OUT_SHARE))
        count = max(1, round(len(present) * HELD_OUT_SHARE))
        return np.isin(self.speakers[rows], rng.choice(present, count, replace=False))


def _numbers(excerpts: Sequence[Excerpt], phone_map: PhoneMap) -> dict[str, int]:
    """The class of each label that occurs."""
    places = {phone.label: (each, phone) for each in excerpts for phone in each.phones}
    numbers = {label: n for label in places if (n := phone_map.number(label)) is not None}
    if unknown := sorted(places.keys() - numbers.keys()):
        excerpt, phone = places[unknown[0]]
        others = ", ".join(map(repr, unknown[1:MOST_NAMED])) + ", ..." * (len(unknown) > MOST_NAMED)
        raise InputError(
            f"{phone_map.path}: unknown phone label {unknown[0]!r}, found in {excerpt.clip.name} "
            f"at {excerpt.start + phone.start:.2f} s{f' (also {others})' if others else ''}. "
            "Set `phone_map` to a file that lists each label under a class or under `ignore`"
        )
    return numbers


def _speakers(excerpts: Sequence[Excerpt]) -> Ints:
    """A number for each excerpt's speaker. Recordings stand in for unknown or lone speakers."""
    names = [each.clip.speaker or each.clip.path for each in excerpts]
    if len(set(names)) == 1:
        names = [each.clip.path for each in excerpts]
    return np.unique(names, return_inverse=True)[1]
