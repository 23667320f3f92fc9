"""The marks file's settings for typed words, as the arguments that the engine takes."""

import hashlib
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

from qbe_py.annotations.labels import TIERED, find_label_files
from qbe_py.corpora.queries import TABLES
from qbe_py.marks.file import Settings
from qbe_py.server.project import project


def search_options(settings: Settings) -> dict[str, Any]:
    """The arguments of `Index.search` that say how spellings are read."""
    return {
        "language": settings.language or None,
        "respellings": respellings(settings),
        "transcripts": transcript_files(settings, loaded_transcripts()) or None,
        "transcript_tier": settings.transcript_tier or None,
    }


def pronunciation(spelling: str, settings: Settings) -> str:
    """The spelling in IPA. Raises InputError, with what to try, if it cannot be read."""
    from qbe_py.spelling.pronunciation import Pronouncer

    return Pronouncer(settings.language or None, respellings(settings)).ipa(spelling)


def respellings(settings: Settings) -> dict[str, str]:
    """Letters that stand alone on their line are not said."""
    rules = (line.split(maxsplit=1) for line in settings.respellings.splitlines() if line.strip())
    return {letters: "".join(sound).strip() for letters, *sound in rules}


def transcript_files(settings: Settings, loaded: Path) -> list[Path]:
    """Those in the folder `loaded`, and those among the recordings if the settings say so."""
    files = [file for file in sorted(loaded.iterdir()) if file.suffix.lower() in (*TABLES, *TIERED)]
    if settings.archive_transcripts:
        beside = find_label_files(project().library.folder)
        files += [file for file in beside if file.suffix.lower() in TIERED]
    return files


def loaded_transcripts() -> Path:
    """A folder with the marks file's transcripts, which are written once for each set of them."""
    marks = project().marks
    digests = marks.transcripts()
    folder = project().scratch / hashlib.sha256(ascii(digests).encode()).hexdigest()
    if not folder.exists():
        draft = Path(mkdtemp(dir=project().scratch))
        for name in digests:
            (draft / Path(name).name).write_bytes(marks.transcript(name))
        with suppress(OSError):  # Another search was quicker.
            draft.rename(folder)
    return folder
