"""Matching the names in label files and tables to recordings."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from qbe_py.annotations.labels import fold
from qbe_py.audio.clip import Clip
from qbe_py.audio.discover import AUDIO_SUFFIXES
from qbe_py.errors import InputError


class Names:
    """Finds a clip by its name, or by the end of its path in any case, less the extension."""

    def __init__(self, clips: Iterable[Clip]) -> None:
        self._exact = {clip.name: clip for clip in clips}
        self._by_stem: dict[str, list[tuple[Clip, PurePosixPath]]] = defaultdict(list)
        for clip in self._exact.values():
            path = PurePosixPath(fold(clip.path))
            self._by_stem[path.stem].append((clip, path))

    def find(self, name: str, where: str | Path) -> Clip | None:
        """Raises, citing `where`, if the name fits several files."""
        if name in self._exact:
            return self._exact[name]
        path = PurePosixPath(fold(name.replace("\\", "/")))
        parts = (path.with_suffix("") if path.suffix in AUDIO_SUFFIXES else path).parts
        found = [
            (clip, full)
            for clip, full in self._by_stem.get(parts[-1] if parts else "", ())
            if full.with_suffix("").parts[-len(parts) :] == parts
        ]
        found = [(clip, full) for clip, full in found if full.name == path.name] or found
        if len(found) > 1:
            raise InputError(f"{where}: '{name}' may be {found[0][0].path} or {found[1][0].path}")
        return found[0][0] if found else None
