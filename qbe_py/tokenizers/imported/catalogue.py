"""Finding a clip's matrix by its name."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from qbe_py.errors import InputError
from qbe_py.tokenizers.imported.formats import SUFFIXES, Location, ark_entries, scp_entries


class Catalogue:
    """The matrices of a Kaldi archive or list, or of all files in a folder, by name.

    A matrix's full name is its subfolder, then its file's stem or its Kaldi key.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._entries: dict[str, list[tuple[tuple[str, ...], Location]]] = defaultdict(list)
        for path in matrix_files(root):
            folders = path.relative_to(root).parts[:-1]
            for name, location in _entries(path):
                parts = _parts("/".join([*folders, name]))
                self._entries[parts[-1]].append((parts, location))

    def find(self, name: str, audio: Path) -> Location:
        """The matrix of a clip's name or, failing that, of the stem of its `audio` file.

        Where splits share a name, the one whose folders are most like the audio's is taken.
        """
        folders = _parts(audio.parent.as_posix())
        named, stem = _parts(name), _parts(audio.stem)
        for wanted in (named, stem):
            likeness = {
                location: _likeness(parts[: -len(wanted)], folders)
                for parts, location in self._entries.get(wanted[-1], [])
                if parts[-len(wanted) :] == wanted
                # A missing `a/x` may be a plain `x`, but never `b/x`.
                and (wanted == named or named[-1:] != stem or set(parts[:-1]) <= set(folders))
            }
            best = [each for each in likeness if likeness[each] == max(likeness.values())]
            if len(best) > 1:
                raise InputError(
                    f"{best[0]} and {best[1]} could both be the matrix of {audio}. "
                    "Remove one, or put them in folders named as those of the audio"
                )
            if best:
                return best[0]
        raise InputError(f"{self.root} has no matrix named {name!r}, for {audio}")


def matrix_files(root: Path) -> list[Path]:
    """The files to read. A list stands for the archive of the same name beside it."""
    paths = sorted(root.rglob("[!.]*")) if root.is_dir() else [root]
    files = [
        path
        for path in paths
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not (root.is_dir() and path.suffix == ".ark" and path.with_suffix(".scp").is_file())
    ]
    if not files:
        cause = f"has no {', '.join(SUFFIXES)} file" if root.exists() else "is missing"
        raise InputError(f"{root} {cause}. An imported stream needs a matrix for each clip there")
    return files


def _entries(path: Path) -> Iterator[tuple[str, Location]]:
    reader = {".ark": ark_entries, ".scp": scp_entries}.get(path.suffix.lower())
    return reader(path) if reader else iter([(path.stem, Location(path))])


def _parts(name: str) -> tuple[str, ...]:
    return tuple(unicodedata.normalize("NFC", name).split("/"))


def _likeness(folders: tuple[str, ...], audio_folders: tuple[str, ...]) -> tuple[int, ...]:
    """A sort key: the depths of the folders shared with the audio, then having no folder at all."""
    shared = [i for i in reversed(range(len(audio_folders))) if audio_folders[i] in folders]
    return (*shared, -2 if folders else -1)
