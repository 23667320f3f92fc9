"""A file's header against its size. Decoders hide the difference, which tells of lost audio."""

import re
import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

from qbe_py.errors import InputError

_PLACEHOLDERS = (0x7F, 0x80, 0xFF)
"""Top bytes. Programs that write to a pipe put about 2^31 or 2^32 in place of the real size."""
_LONGEST_OGG_PAGE = 27 + 255 + 255 * 255


class Verdict(NamedTuple):
    missing: float = 0.0
    """The share of the promised samples that is not there."""
    understated: bool = False
    """Samples go on past the promised end, as when a recorder loses power."""


def check_header(path: Path, file: BinaryIO, size: int) -> Verdict:
    """Raises InputError where the file was certainly cut short, or cannot be decoded."""
    file.seek(0)
    magic = file.read(4)
    if magic == b"RIFF":
        return _chunks(path, file, size, "<", b"data")
    if magic == b"FORM":
        return _chunks(path, file, size, ">", b"SSND")
    if magic == b"NIST":
        return _sphere(path, file, size)
    if magic == b"OggS":
        _ogg(path, file, size)
    return Verdict()


def _chunks(path: Path, file: BinaryIO, size: int, order: str, audio: bytes) -> Verdict:
    """WAV and AIFF: a total size, then chunks that each have a name and a size."""
    total = int.from_bytes(file.read(4), "little" if order == "<" else "big") + 8
    at, frame_bytes = 12, 1
    while at + 8 <= size:
        file.seek(at)
        name, promised = struct.unpack(f"{order}4sI", file.read(8))
        at += 8
        if name == audio:
            break
        if name == b"fmt ":
            frame_bytes = int.from_bytes(file.read(14)[12:], "little") or 1
        if name == bytes(4):
            raise InputError(f"{path}: damaged: its header is blank")
        at += promised + promised % 2
    else:
        raise InputError(f"{path}: truncated or damaged: it ends before its audio begins")
    present = size - at
    if promised <= present:
        file.seek(at + promised)
        tagged = re.match(rb"\0?([\w ]{4}|ID3|TAG)", file.read(5))
        return Verdict(understated=present - promised > 1024 and not tagged)
    if total == size or promised >> 24 in _PLACEHOLDERS:
        return Verdict()
    return _shortfall(path, promised, present, frame_bytes)


def _sphere(path: Path, file: BinaryIO, size: int) -> Verdict:
    header = file.read(4096).partition(b"end_head")[0]
    if re.search(rb"sample_coding .*(shorten|wavpack|shortpack)", header):
        raise InputError(
            f"{path}: SPHERE compressed with shorten or the like cannot be read. "
            "Convert it with `sph2pipe -f wav IN OUT.wav`"
        )
    fields = {key: int(value) for key, value in re.findall(rb"(\w+) -\w+ (\d+)\s", header)}
    length = re.match(rb"_1A\s+(\d+)", header)
    frame_bytes = fields.get(b"channel_count", 1) * fields.get(b"sample_n_bytes", 1)
    promised = fields.get(b"sample_count", 0) * frame_bytes
    present = size - (int(length[1]) if length else 1024)
    return _shortfall(path, promised, present, frame_bytes) if promised > present else Verdict()


def _shortfall(path: Path, promised: int, present: int, frame_bytes: int) -> Verdict:
    """A cut between two frames looks exactly like a header that overstates, so it is let pass."""
    if present <= 0:
        raise InputError(f"{path}: truncated: it ends before its audio begins")
    if present % frame_bytes:
        raise InputError(
            f"{path}: truncated: it ends within a sample, after {present:,} of {promised:,} bytes"
        )
    return Verdict(missing=1 - present / promised)


def _ogg(path: Path, file: BinaryIO, size: int) -> None:
    """The last page must be whole. Its end-of-stream flag is no guide: phones leave it out."""
    serial = file.read(14)[10:]
    file.seek(max(0, size - 2 * _LONGEST_OGG_PAGE))
    tail = file.read()
    page = tail[tail.rfind(b"OggS\0") :]
    if len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]]):
        raise InputError(f"{path}: truncated: it ends within an Ogg page")
    if page[14:18] != serial:
        raise InputError(f"{path}: holds several Ogg streams. Convert it to WAV or FLAC")
