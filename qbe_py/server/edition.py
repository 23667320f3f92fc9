"""One state of the index, with what the page asks about its recordings."""

import secrets
from collections import defaultdict
from functools import cache, cached_property

from qbe_py.audio.clip import Clip
from qbe_py.errors import InputError
from qbe_py.index.index import Index
from qbe_py.marks.records import Recording

_MOST_PARTS = 500


class Edition:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.id = secrets.token_hex(4)
        self.digest = cache(index.digest)
        self._by_digest = cache(self._digests_of_size)

    @cached_property
    def parts(self) -> list[str]:
        """Folders and speakers, to which a search can be limited."""
        recordings = self.index.recordings
        parts = set(recordings.column("speaker"))
        for folder in {name.rpartition("/")[0] for name in recordings}:
            while folder:
                parts.add(folder)
                folder = folder.rpartition("/")[0]
        return sorted(parts - {""}, key=lambda part: (part.count("/"), part))[:_MOST_PARTS]

    def readable(self, name: str) -> Clip:
        """A recording of the archive, if its file is as it was indexed."""
        if name not in self.index.recordings:
            raise InputError(f"There is no recording '{name}' in this archive")
        self.index.check_unchanged(name)
        return self.index.recordings[name]

    def duration(self, name: str) -> float:
        recordings = self.index.recordings
        return float(recordings.durations[recordings.number(name)])

    def holding(self, clip: Clip) -> Clip | None:
        """The recording that is made from the clip's file, on whatever channel."""
        numbers = self.index.recordings.holding(Clip(clip.name, clip.path))
        return self.index.recordings.clip(numbers[0]) if numbers else None

    def identify(self, name: str) -> Recording:
        """A recording as a marks file remembers it."""
        path = self.index.recordings[name].path
        return Recording(self.digest(name), name, path, *self.index.stamp(name))

    def locate(self, recording: Recording) -> Clip | None:
        """The archive's recording with these contents: of several, the one with that name."""
        recordings = self.index.recordings
        if recording.name in recordings and self.digest(recording.name) == recording.digest:
            return recordings[recording.name]
        name = self._by_digest(recording.size).get(recording.digest)
        return None if name is None else recordings[name]

    def _digests_of_size(self, size: int) -> dict[str, str]:
        """Names by digest. Some indexes hold no digests, and must read each file for its own."""
        return {self.digest(name): name for name in reversed(self._by_size.get(size, []))}

    @cached_property
    def _by_size(self) -> dict[int, list[str]]:
        by_size = defaultdict(list)
        for name, size in zip(
            self.index.recordings, self.index.recordings.column("size"), strict=True
        ):
            by_size[size].append(name)
        return by_size
