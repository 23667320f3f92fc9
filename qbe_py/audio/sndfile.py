"""Uncompressed audio, FLAC and Ogg, by libsndfile."""

import os
from pathlib import Path

import soundfile

from qbe_py.arrays import Floats
from qbe_py.audio.headers import check_header
from qbe_py.errors import InputError

# Not MP3: libsndfile guesses the length of some, and its seeks print errors.
_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b".snd", b"caff", b"NIST", b"fLaC", b"OggS")
_UNKNOWN_LENGTH = 2**63 - 1


class Sndfile:
    def __init__(self, path: Path, file: soundfile.SoundFile, missing: float) -> None:
        self._path, self._file = path, file
        self.rate: int = file.samplerate
        self.channels: int = file.channels
        self.frames: int = file.frames
        self.warning = ""
        if missing:
            duration = self.frames / self.rate
            self.warning = (
                f"may be truncated: it holds {duration:.2f} s, which are read, "
                f"but its header promises {duration / (1 - missing):.2f} s"
            )

    def seek(self, frame: int) -> None:
        try:
            if frame != self._file.tell():
                self._file.seek(frame)
        except soundfile.LibsndfileError as error:
            raise self._fault(frame) from error

    def read(self, frames: int) -> Floats:
        at = self._file.tell()
        try:
            return self._file.read(frames, "float32", always_2d=True)
        except soundfile.LibsndfileError as error:
            raise self._fault(at + frames) from error

    def close(self) -> None:
        self._file.close()

    def _fault(self, frame: int) -> InputError:
        self.close()
        return InputError(
            f"{self._path}: truncated or damaged: it cannot be decoded "
            f"as far as {frame / self.rate:.2f} s"
        )


def open_sndfile(path: Path) -> Sndfile | None:
    """None leaves the file to FFmpeg. Its content decides, whatever its extension."""
    with path.open("rb") as raw:
        if raw.read(4) not in _MAGIC:
            return None
        verdict = check_header(path, raw, raw.seek(0, os.SEEK_END))
    if verdict.understated:
        return None
    try:
        file = soundfile.SoundFile(os.fsencode(path))
    except soundfile.LibsndfileError:
        return None
    if file.frames == _UNKNOWN_LENGTH or not file.seekable() or "MPEG" in file.subtype:
        file.close()
        return None
    source = Sndfile(path, file, verdict.missing)
    if file.format == "FLAC":
        # Only its header gives the length: see that the last sample is there.
        source.seek(source.frames - 1)
    return source
