"""Routes about the archive: the state of its index, and its recordings."""

from typing import Any

import flask

from qbe_py.annotations.labels import fold
from qbe_py.server.messages import for_the_page
from qbe_py.server.project import project
from qbe_py.server.uploads import MOST_BYTES

_LISTED = 200

routes = flask.Blueprint("recordings", __name__)


@routes.get("/status")
def status() -> dict[str, Any]:
    library = project().library
    # Read first: the page stops asking once there is no progress, and must have the new edition.
    stage, edition = library.stage, library.edition
    return {
        "progress": stage and stage._asdict(),
        "fault": for_the_page(library.fault),
        "ready": edition is not None,
        "edition": edition.id if edition else "",
        "recordings": len(edition.index.recordings) if edition else 0,
        "seconds": float(edition.index.seconds) if edition else 0,
        "unread": edition.index.summary.faults if edition else [],
        "parts": edition.parts if edition else [],
        "marks": str(project().marks.path.absolute()),
        "upload_limit": MOST_BYTES,
    }


@routes.post("/index")
def update() -> dict[str, Any]:
    project().library.update()
    return {}


@routes.get("/recordings")
def listing() -> dict[str, Any]:
    edition, wanted = project().library.current(), fold(flask.request.args.get("filter", ""))
    names = sorted(name for name in edition.index.recordings if not wanted or wanted in fold(name))
    listed = [{"name": name, "duration": edition.duration(name)} for name in names[:_LISTED]]
    return {"recordings": listed, "total": len(names)}


@routes.get("/recording")
def recording() -> dict[str, Any]:
    """One recording, with every term's hits in it that are not marked wrong."""
    edition, marks = project().library.current(), project().marks
    name = edition.readable(flask.request.args["name"]).name
    terms = {term.id: term.name for term in marks.terms.all()}
    hits = [
        {"name": terms[hit.term], "mark": hit.mark, "start": hit.place.start, "end": hit.place.end}
        for hit in marks.hits.in_recording(edition.digest(name))
        if hit.mark != "wrong"
    ]
    # Confirmed hits are drawn last, over the others.
    hits.sort(key=lambda hit: hit["mark"] == "right")
    return {"name": name, "duration": edition.duration(name), "hits": hits}
