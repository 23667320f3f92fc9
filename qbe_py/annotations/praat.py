"""The values in a file that Praat has saved, as text or in binary, one after another."""

import json
import math
import re
import struct
from pathlib import Path
from typing import Any

from qbe_py.errors import InputError

_BINARY = b"ooBinaryFile"
# Praat's manual, "TextGrid file formats": only free-standing numbers, quoted texts and flags are
# data. Other words are comments, and so is the rest of a line after "!".
_VALUE = re.compile(
    r"""(?: \s++ | ![^\n]*+ | [^\s"<0-9+-]\S*+ | \+(?!\S) )*+
        (?: "(?P<text>(?:[^"]++|"")*+)"(?!\S) | <(?P<flag>\w+)> | (?P<number>[0-9+-]\S*+)
          | (?P<end>\Z) | (?P<stray>.) )""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"[-+]?\d+(?:[.,]\d*)?(?:[eE][-+]?\d+)?")


class TextValues:
    def __init__(self, path: Path, data: bytes) -> None:
        self._path = path
        try:
            text = data.decode(json.detect_encoding(data))
        except UnicodeDecodeError:
            # Praat saved Latin-1 before it knew Unicode, and still opens such files.
            text = data.decode("cp1252", errors="replace")
        self._text = text.replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
        self._at = 0

    def text(self) -> str:
        return self._next("text").replace('""', '"')

    class_name = text

    def number(self) -> float:
        written = self._next("number")
        parts = [_NUMBER.match(part) for part in written.split("/", 1)]
        value, *divisor = (float(part[0].replace(",", ".")) if part else math.nan for part in parts)
        if divisor:
            value /= divisor[0] or math.nan
        if written.endswith("%"):
            value /= 100
        if not math.isfinite(value):
            raise self.fault(f"'{written}' is not a finite number")
        return value

    def count(self) -> int:
        return int(self.number())

    def exists(self) -> bool:
        return self._next("flag").lower() != "absent"

    def at_end(self) -> bool:
        return self._peek().lastgroup == "end"

    def fault(self, cause: str) -> InputError:
        line = self._text.count("\n", 0, self._at) + 1
        return InputError(f"{self._path}, line {line}: {cause}")

    def _peek(self) -> re.Match[str]:
        value = _VALUE.match(self._text, self._at)
        assert value, "the pattern ends with alternatives that take anything"
        return value

    def _next(self, kind: str) -> str:
        value = self._peek()
        self._at = value.end()
        if value.lastgroup == kind:
            return value[kind]
        if value.lastgroup == "end":
            raise self.fault(f"cut short: it ends where a {kind} should follow")
        if value["stray"] == '"':
            raise self.fault('a text is cut short, or has a quote that is not doubled ("")')
        raise self.fault(f"a {kind} should come here. Is a value missing, or a `size` wrong?")


class BinaryValues:
    def __init__(self, path: Path, data: bytes) -> None:
        self._path, self._data, self._at = path, data, len(_BINARY)

    def text(self) -> str:
        length = self._next("H")
        if length != 0xFFFF:
            return self._next(f"{length}s").decode("latin-1")
        # The length counts characters, and one beyond U+FFFF takes two units of UTF-16.
        length = self._next("H")
        text = self._data[self._at : self._at + 4 * length].decode("utf-16-be", "replace")[:length]
        self._at += len(text.encode("utf-16-be"))
        return text

    def class_name(self) -> str:
        return self._next(f"{self._next('B')}s").decode("latin-1")

    def number(self) -> float:
        if not math.isfinite(value := self._next("d")):
            raise self.fault("a time is not a finite number")
        return value

    def count(self) -> int:
        return self._next("i")

    def exists(self) -> bool:
        return self._next("?")

    def at_end(self) -> bool:
        return self._at >= len(self._data)

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self._path}, byte {self._at}: {cause}")

    def _next(self, layout: str) -> Any:
        try:
            (value,) = struct.unpack_from(f">{layout}", self._data, self._at)
        except struct.error:
            raise self.fault("cut short") from None
        self._at += struct.calcsize(f">{layout}")
        return value


Values = TextValues | BinaryValues


def open_values(path: Path) -> Values:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    return BinaryValues(path, data) if data.startswith(_BINARY) else TextValues(path, data)
