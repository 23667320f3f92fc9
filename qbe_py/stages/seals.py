"""Telling whether an artifact is still what its job wrote.

Beside each lies a hidden *seal*: its checksum, a stamp of when it was last known to be whole, and
its job's arguments. The artifact is read again only if the file has been touched since.
"""

import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from qbe_py.errors import InputError
from qbe_py.stages.calls import Words

_ARTIFACTS = (
    "manifests/*/*.json",
    "models/**/*.h5",
    "streams/**/*.h5",
    "detections/**/*.h5",
    "rescored/**/*.h5",
    "*/*.tsv",
    "*.tsv",
)
"""The sealed files in an experiment's folder. Its table lies beside that."""


class Seal(msgspec.Struct):
    checksum: int
    stamp: tuple[int, int]
    words: Words = {}


def seal(artifact: Path, words: Words) -> None:
    if artifact.suffix in (".h5", ".json", ".tsv"):
        _write(artifact, Seal(_checksum(artifact), _stamp(artifact), words))


def arguments_of(artifact: Path) -> Words:
    """The arguments of the job that made the file. Empty if the workflow did not."""
    known = _read(artifact)
    return known.words if known else {}


def restamp(artifacts: Iterable[Path]) -> None:
    """Vouch for files that were just made, which Snakemake touches after they are sealed."""
    for artifact in artifacts:
        if artifact.is_file() and (known := _read(artifact)):
            _write(artifact, known)


def damaged(experiment: Path) -> list[Path]:
    """An experiment's artifacts that have changed since they were made."""
    artifacts = [path for pattern in _ARTIFACTS for path in experiment.glob(pattern)]
    artifacts.append(experiment.with_name(f"{experiment.name}.tsv"))
    return sorted(path for path in artifacts if path.is_file() and not _whole(path))


def _whole(artifact: Path) -> bool:
    known = _read(artifact)
    if known is None:
        return artifact.suffix != ".h5" or _opens(artifact)
    if known.stamp == _stamp(artifact):
        return True
    if known.checksum != _checksum(artifact):
        return False
    _write(artifact, known)
    return True


def _opens(artifact: Path) -> bool:
    from qbe_py.store.container import opened

    try:
        with opened(artifact):
            return True
    except InputError:
        return False


def _checksum(artifact: Path) -> int:
    checksum = 0
    with artifact.open("rb") as file:
        while block := file.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _stamp(artifact: Path) -> tuple[int, int]:
    status = artifact.stat()
    return status.st_size, status.st_ctime_ns


def _place(artifact: Path) -> Path:
    return artifact.with_name(f".{artifact.name}.seal")


def _read(artifact: Path) -> Seal | None:
    try:
        return msgspec.json.decode(_place(artifact).read_bytes(), type=Seal)
    except (OSError, msgspec.DecodeError):
        return None


def _write(artifact: Path, known: Seal) -> None:
    """Write the seal, with the artifact's present stamp."""
    stamped = replace(known, stamp=_stamp(artifact))
    with suppress(PermissionError):  # A dry run may look at someone else's results.
        _place(artifact).write_bytes(msgspec.json.encode(stamped))
