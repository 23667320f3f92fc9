"""Routes for the language, the respellings and the transcripts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import flask
import msgspec

from qbe_py.errors import InputError
from qbe_py.marks.file import Settings
from qbe_py.server.messages import Notes, taking_notes
from qbe_py.server.project import fields, project
from qbe_py.server.reading import loaded_transcripts, transcript_files
from qbe_py.server.uploads import uploaded

routes = flask.Blueprint("settings", __name__)


@routes.get("/languages")
def language_list() -> list[dict[str, str]]:
    from qbe_py.spelling.languages import languages

    return [language._asdict() for language in languages()]


@routes.get("/settings")
def current() -> dict[str, Any]:
    marks = project().marks
    return {**msgspec.structs.asdict(marks.settings()), "transcripts": list(marks.transcripts())}


@routes.put("/settings")
def save() -> dict[str, Any]:
    """Keeps the settings, unless they name transcripts of which nothing can be used."""
    from qbe_py.spelling.languages import find_language

    marks, settings = project().marks, fields(Settings)
    if settings.language:
        find_language(settings.language)
    replacing = "replace_transcripts" in flask.request.form
    with uploaded() as new, taking_notes() as notes:
        files = transcript_files(settings, new if replacing else loaded_transcripts())
        wanted = files or settings.archive_transcripts or any(new.iterdir())
        sentences = _count_sentences(files, settings, notes) if wanted else 0
        with marks.transaction():
            if changed := replacing or settings != marks.settings():
                marks.set_settings(settings)
                marks.terms.note_new_reading()
            if replacing:
                marks.set_transcripts(new.iterdir())
    return {"changed": changed, "sentences": sentences, "faults": notes.lines()}


def _count_sentences(files: Sequence[Path], settings: Settings, notes: Notes) -> int:
    from qbe_py.alignment.transcripts import read_transcripts

    if not files:
        raise InputError("No transcripts were found. They are ELAN or Praat files, or tables")
    if not settings.language:
        raise InputError("Choose a language too, by which the transcripts are read")
    recordings = project().library.current().index.recordings
    try:
        tier = settings.transcript_tier or None
        return len(read_transcripts(files, tier, recordings, notes.fault))
    except InputError as error:
        raise InputError("\n".join(notes.lines()[:5]) or str(error)) from None
