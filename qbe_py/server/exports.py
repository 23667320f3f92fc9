"""Routes that make an export, and hand it over as one file."""

import logging
import secrets
import shutil
import zipfile
from pathlib import Path
from typing import Any, Literal

import flask
import msgspec
from werkzeug.exceptions import NotFound

from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.discover import CLIPS_MARK
from qbe_py.errors import InputError
from qbe_py.export.marks_table import examples_folder, write_marks_table
from qbe_py.faults import OnFault, report, reporting
from qbe_py.marks.records import Recording
from qbe_py.server.messages import taking_notes
from qbe_py.server.project import fields, project
from qbe_py.server.uploads import uploaded

_KEPT = 5
"""Exports that can still be downloaded."""
_ZIP_NAMES = {"eaf": "elan.zip", "textgrid": "praat.zip", "clips": "clips.zip"}

routes = flask.Blueprint("exports", __name__)


class Export(msgspec.Struct):
    format: Literal["eaf", "textgrid", "clips", "tsv"]


@routes.post("/exports")
def export() -> dict[str, Any]:
    format, token, downloads = fields(Export).format, secrets.token_hex(8), project().downloads
    out = project().scratch / token
    with uploaded() as chosen, taking_notes(logging.INFO) as notes:
        if format == "tsv":
            files = [_write_table(out / "marks.tsv")]
        else:
            files = _write_confirmed(format, chosen, out, notes.fault)
    if not files:
        raise InputError("\n".join(["Nothing could be exported.", *notes.lines()[:5]]))
    downloads[token] = files[0] if len(files) == 1 else _zip(files, out / _ZIP_NAMES[format])
    for old in list(downloads)[:-_KEPT]:
        downloads.pop(old, None)
        shutil.rmtree(project().scratch / old, ignore_errors=True)
    return {
        "address": f"api/exports/{token}",
        "name": downloads[token].name,
        "notes": notes.lines(),
    }


@routes.get("/exports/<token>")
def download(token: str) -> flask.Response:
    if not (file := project().downloads.get(token)):
        raise NotFound("This export is gone. Make it again")
    return flask.send_file(file, "application/octet-stream", as_attachment=True)


def _write_table(out: Path) -> Path:
    """Keeps every mark: one whose recording has gone has the path that it had."""
    marks, edition = project().marks, project().library.current()

    def locate(recording: Recording) -> Clip:
        return edition.locate(recording) or Clip(recording.name, recording.path)

    write_marks_table(marks.queries(locate, examples_folder(marks.path.absolute())), out)
    return out


def _write_confirmed(format: str, chosen: Path, out: Path, on_fault: OnFault) -> list[Path]:
    """Writes clips, or copies of the files in `chosen` or else of those among the recordings."""
    from qbe_py.export.clips import write_confirmed_clips
    from qbe_py.export.confirmed import Confirmed
    from qbe_py.export.merging import TIER, Merger

    library, queries = project().library, _confirmed(on_fault)
    if format == "clips":
        return write_confirmed_clips(queries, out, on_fault)
    confirmed = Confirmed(queries, library.current().index.recordings, on_fault, by_contents=True)
    merger = Merger(confirmed, TIER, on_fault)
    if any(chosen.iterdir()):
        return merger.into_folder(chosen, out, format, rest=False)
    return merger.into_folder(library.folder, out, format)


def _confirmed(on_fault: OnFault) -> list[Query]:
    marks, edition = project().marks, project().library.current()
    if not marks.hits.confirmed():
        raise InputError("Mark some hits as right first")

    def locate(recording: Recording) -> Clip | None:
        if not (clip := edition.locate(recording)):
            cause = "is no longer in the archive, so its hits are left out"
            report(InputError(f"{recording.name}: {cause}"), on_fault)
            return None
        with reporting(on_fault):
            return edition.readable(clip.name)
        return None

    return marks.confirmed(locate)


def _zip(files: list[Path], out: Path) -> Path:
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in (*files, *out.parent.glob(CLIPS_MARK)):
            archive.write(file, file.relative_to(out.parent))
    return out
