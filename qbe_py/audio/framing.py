"""What a file's bytes show and FFmpeg hides: that it was cut short, or joined from several."""

import mmap
import re
import stat
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from qbe_py.errors import InputError

_HEAD = 4096
_SEARCHED = 1 << 24
_SIZE_FIELDS: dict[bytes, tuple[Literal["little", "big"], int]] = {
    # Where a format states the size of its file, the byte order, and the bytes left out of it.
    rb"RIFF(.{4})": ("little", 8),
    rb"FORM(.{4})": ("big", 8),
    rb"RF64.{16}(.{8})": ("little", 8),
    rb"riff.{12}(.{8})": ("little", 0),
    # Windows Media's File Properties Object, and Matroska's Segment.
    rb"\x30\x26\xb2\x75.*?\xa1\xdc\xab\x8c.{36}(.{8})": ("little", 0),
    rb"\x1a\x45\xdf\xa3.*?\x18\x53\x80\x67\x01(.{7})": ("big", 0),
}
_PLACEHOLDERS = (0x7F, 0x80, 0xFF)
"""The top byte of the size that a program puts when it writes to a pipe, and cannot go back."""
_MISCOUNT = 64
"""Bytes by which writers miscount, of padding or of the header itself."""
_BEGINNINGS = {
    b"OggS": re.compile(rb"OggS\0\x02\0{8}"),
    b"fLaC": re.compile(rb"fLaC[\0\x80]\0\0\x22"),
    b"\x1a\x45\xdf\xa3": re.compile(rb"(?s)\x1a\x45\xdf\xa3.{8,40}(webm|matroska)"),
}
"""What starts a file, in the formats that may not state its size."""
_SHORTEST_PART = 256
"""Bytes. The first Ogg pages of a film's sound and picture lie closer together."""
_OGG_HEADER = 27
"""Bytes. The last one counts the page's segments, whose sizes follow."""


class AudioInfo(NamedTuple):
    duration: float
    rate: int
    channels: int
    warning: str = ""
    """For the user, if the file has lost its end or has several tracks."""


class File(NamedTuple):
    """A file as it is now, and so the key under which what is learned of it is kept."""

    path: Path
    size: int
    inode: int
    changed: int

    @classmethod
    def of(cls, path: Path) -> "File":
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path}: not an audio file")
        if status.st_size == 0:
            raise InputError(f"{path}: empty file (0 bytes)")
        return cls(path, status.st_size, status.st_ino, status.st_ctime_ns)

    def mapped(self) -> mmap.mmap:
        with self.path.open("rb", buffering=0) as raw:
            return mmap.mmap(raw.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ)

    def split(self, starts: Sequence[int]) -> list[range]:
        """The bytes from each start to the next."""
        return [range(start, stop) for start, stop in pairwise([*starts, self.size])]


def is_wav(data: mmap.mmap) -> bool:
    return data[8:12] == b"WAVE"


def joins(data: mmap.mmap) -> list[int]:
    """Where each file starts, of those with headers that were put end to end to make this one."""
    if not _stated_size(data, 0) and (beginning := _BEGINNINGS.get(data[:4])):
        found = [0, *_places(beginning, data)]
        return [0, *(later for first, later in pairwise(found) if later - first >= _SHORTEST_PART)]
    starts = [0]
    # Tags may lie between the parts. A long AVI goes on in chunks of another kind, `AVIX`.
    same_kind = re.escape(data[:4]) + b".{4}" + re.escape(data[8:12])
    while size := _stated_size(data, starts[-1]):
        end = starts[-1] + size
        if not (end < len(data) and (match := re.search(same_kind, data[end : end + _HEAD], re.S))):
            break
        starts.append(end + match.start())
    return starts


def share_held(data: mmap.mmap, start: int) -> float:
    """How much of its stated size the file holds, if its last part begins at `start`."""
    stated = start + _stated_size(data, start)
    return len(data) / stated if stated > len(data) + _MISCOUNT else 1.0


def ends_within_ogg_page(data: mmap.mmap) -> bool:
    """Ogg states no size but each page's. Its end flag is no guide, since phones leave it out."""
    if data[:4] != b"OggS":
        return False
    table = data.rfind(b"OggS\0") + _OGG_HEADER
    segments = sum(data[table - 1 : table])
    return table + segments + sum(data[table : table + segments]) > len(data)


def truncation(held: float, promised: float, ragged: bool = False) -> str:
    """The warning, if fewer seconds are held than promised, or the file ends within a packet."""
    warning = f"may be truncated: it holds {held:.2f} s, which are read, but "
    if promised > held:
        return f"{warning}its header promises {promised:.2f} s"
    return f"{warning}it ends within a packet" if ragged else ""


def samples_follow(data: mmap.mmap, end: int, size: int) -> bool:
    """Whether the bytes from the stated `end` of the samples up to `size` are sound, and not tags.

    A recorder that loses power leaves such a WAV, and so does a recording of over 4 GB.
    """
    return size - end > 1024 and not re.match(rb"\0?([\w ]{4}|ID3|TAG)", data[end : end + 5])


def why_unreadable(data: mmap.mmap, opened: bool) -> str:
    """Why a file gave no sound. `opened` says that FFmpeg could read its header."""
    if data[:23] == b"version https://git-lfs":
        return "not audio but a Git LFS pointer. Run `git lfs pull`"
    if re.match(rb"(?s)RIFF|RF64|FORM|NIST|fLaC|OggS|ID3|....ftyp", data[:8]):
        if opened and len(data) <= _HEAD:
            return "empty: it has a header but no samples"
        return "truncated or damaged: it begins as an audio file but cannot be opened"
    return "not audio, or in a format that cannot be read"


def _places(pattern: re.Pattern[bytes], data: mmap.mmap) -> Iterator[int]:
    """Where a short pattern is, at times twice. Searched pages are let go, to bound memory."""
    for at in range(0, len(data), _SEARCHED):
        yield from (match.start() for match in pattern.finditer(data, at, at + _SEARCHED + 64))
        data.madvise(mmap.MADV_DONTNEED)


def _stated_size(data: mmap.mmap, start: int) -> int:
    """The size that the header at `start` gives its file, or 0."""
    head = data[start : start + _HEAD]
    if head.startswith(b"NIST") and b"embedded" not in head:
        fields = {key: int(value) for key, value in re.findall(rb"(\w+) -\w+ (\d+)\s", head)}
        width = fields.get(b"channel_count", 1) * fields.get(b"sample_n_bytes", 1)
        return 1024 + fields.get(b"sample_count", 0) * width
    for pattern, (order, left_out) in _SIZE_FIELDS.items():
        if field := re.match(pattern, head, re.DOTALL):
            top = field[1][0 if order == "big" else -1]
            return 0 if top in _PLACEHOLDERS else int.from_bytes(field[1], order) + left_out
    return 0
