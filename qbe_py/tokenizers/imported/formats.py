"""Matrices in HTK, NumPy and Kaldi files. Nothing in a file is ever unpickled or run."""

import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.errors import InputError

HTK_SUFFIXES = (".htk", ".fea", ".mfc", ".plp", ".lop", ".post")
SUFFIXES = (".npy", ".ark", ".scp", *HTK_SUFFIXES)
HTK_COMPRESSED = 0o2000


class Location(NamedTuple):
    path: Path
    offset: int | None = None
    """Where the matrix starts in a Kaldi archive. None for a file of one matrix."""

    def __str__(self) -> str:
        return str(self.path) if self.offset is None else f"{self.path}:{self.offset}"


def read_matrix(location: Location) -> Floats:
    """(frames, dimensions), mapped rather than read where the format allows."""
    with _reading(location):
        if location.offset is not None:
            with location.path.open("rb") as file:
                file.seek(location.offset)
                matrix = _kaldi(file)
        elif location.path.suffix.lower() == ".npy":
            matrix = np.lib.format.open_memmap(location.path, mode="r")
        else:
            matrix = _htk(location.path)
        if matrix.ndim != 2 or not matrix.size or matrix.dtype.kind not in "fiub":
            raise ValueError(f"it holds {matrix.dtype} of shape {matrix.shape}")
        return matrix


def ark_entries(path: Path) -> Iterator[tuple[str, Location]]:
    from kaldiio.matio import read_token

    with _reading(Location(path)), path.open("rb") as file:
        while name := (read_token(file) or "").strip():
            yield name, Location(path, file.tell())
            _kaldi(file)


def scp_entries(path: Path) -> Iterator[tuple[str, Location]]:
    """Lines of `NAME FILE:OFFSET`. A relative FILE is sought from the list's folder upwards."""
    with _reading(Location(path)):
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    archives: dict[str, Path] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if not (match := re.fullmatch(r"(\S+)\s+(.+):(\d+)", line.strip())):
            raise InputError(
                f"{path}, line {number}: expected `NAME FILE:OFFSET`. Commands and ranges are "
                "not run: write their output with `copy-feats scp:IN ark,scp:OUT.ark,OUT.scp`"
            )
        name, file, offset = match.groups()
        if file not in archives:
            # Kaldi's paths start at the recipe's folder. The last resort is a pair that was moved.
            places = [*(folder / file for folder in path.parents), path.parent / Path(file).name]
            if not (found := [place for place in places if place.is_file()]):
                raise InputError(f"{path}, line {number}: {file} is missing")
            archives[file] = found[0]
        yield name, Location(archives[file], int(offset))


@contextmanager
def _reading(location: Location) -> Iterator[None]:
    try:
        yield
    # kaldiio checks a file by assertions, and trusts the sizes in its headers.
    except (ValueError, AssertionError, RuntimeError, EOFError, MemoryError, struct.error) as error:
        raise InputError(
            f"{location}: cannot be read as a matrix of frames by dimensions: "
            f"{str(error) or 'it is damaged'}"
        ) from error


def _htk(path: Path) -> Floats:
    with path.open("rb") as file:
        frames, _, frame_bytes, kind = struct.unpack(">iihH", file.read(12))
    if not 0 < frames * frame_bytes <= path.stat().st_size - 12:
        raise ValueError("it is cut short, or is not a big-endian HTK file")
    if not kind & HTK_COMPRESSED:
        return np.memmap(path, ">f4", "r", 12, (frames, frame_bytes // 4))
    # A scale and an offset for each dimension take the place of the first four frames.
    scale, offset = np.fromfile(path, ">f4", frame_bytes, offset=12).reshape(2, -1)
    return (np.memmap(path, ">i2", "r", 12, (frames, frame_bytes // 2))[4:] + offset) / scale


def _kaldi(file: BinaryIO) -> Floats:
    """The matrix at the file's position. kaldiio's own dispatch would also load pickles."""
    from kaldiio import matio

    head = file.read(16)
    file.seek(-len(head), os.SEEK_CUR)
    if head.startswith((b"\0BFM ", b"\0BDM ")):
        kind, rows, columns = struct.unpack_from("<2xc3xixi", head)
        dtype = "<f4" if kind == b"F" else "<f8"
        start = file.tell() + 15
        matrix = np.memmap(file, dtype, "r", start, (rows, columns))
        file.seek(start + matrix.nbytes)
        return matrix
    if head.startswith(b"\0BCM"):
        return matio.read_matrix_or_vector(file)
    if head.lstrip().startswith(b"["):
        return np.atleast_2d(matio.read_ascii_mat(file))
    raise ValueError("it holds something other than Kaldi matrices")
