"""Finding marked recordings by their contents, after they have been moved or renamed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from qbe_py.audio.clip import Clip
from qbe_py.audio.discover import discover
from qbe_py.files import digest_of
from qbe_py.marks.records import Recording


class Whereabouts:
    def __init__(self, folders: Sequence[Path]) -> None:
        """`folders` are searched only for a recording that is not where it was."""
        self._folders = dict.fromkeys(folder.absolute() for folder in folders)
        self._by_digest = cache(self._read_candidates)

    def find(self, recording: Recording) -> Clip | None:
        """A file with the recording's contents. Of several, one that has kept its name."""
        if _is_in_place(recording):
            return Clip(recording.name, recording.path)
        for file_name in (Path(recording.path).name, None):
            if clip := self._by_digest(recording.size, file_name).get(recording.digest):
                return clip
        return None

    def _read_candidates(self, size: int, file_name: str | None) -> dict[str, Clip]:
        """The files of this size and name, or of any name, by their digests."""
        return dict(_with_digests(reversed(self._candidates.get((size, file_name), []))))

    @cached_property
    def _candidates(self) -> dict[tuple[int, str | None], list[Clip]]:
        candidates: dict[tuple[int, str | None], list[Clip]] = defaultdict(list)
        for clip in (clip for folder in self._folders for clip in discover(folder).clips):
            with suppress(OSError):
                path = Path(clip.path)
                for file_name in (path.name, None):
                    candidates[path.stat().st_size, file_name].append(clip)
        return candidates


def _is_in_place(recording: Recording) -> bool:
    """Whether the file at its old path is still the recording. Only a touched one is read."""
    try:
        path = Path(recording.path)
        status = path.stat()
        untouched = status.st_mtime_ns == recording.modified_ns
        return status.st_size == recording.size and (
            untouched or digest_of(path) == recording.digest
        )
    except OSError:
        return False


def _with_digests(clips: Iterable[Clip]) -> Iterable[tuple[str, Clip]]:
    for clip in clips:
        with suppress(OSError):
            yield digest_of(Path(clip.path)), clip
