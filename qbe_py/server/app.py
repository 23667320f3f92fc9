"""The Flask application: its page, its routes, and how faults are answered."""

import flask
import msgspec
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from qbe_py.errors import InputError
from qbe_py.pages.templates import FOLDER, template
from qbe_py.server import audio, exports, intake, recordings, searching, settings, terms
from qbe_py.server.guard import guard
from qbe_py.server.messages import for_the_page
from qbe_py.server.project import Project
from qbe_py.server.uploads import MOST_BYTES, MOST_FILES

_TYPES = {"js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
"""Stated here, since some systems' own lists call JavaScript plain text."""


def create_app(project: Project, title: str, secret: str = "") -> flask.Flask:
    """With a `secret`, the server is shared, and every address starts with it."""
    app = flask.Flask(__name__, static_folder=None)
    app.extensions["qbe"] = project
    app.config.update(MAX_CONTENT_LENGTH=MOST_BYTES + (1 << 22), MAX_FORM_PARTS=MOST_FILES + 20)
    guard(app, shared=bool(secret))

    site = flask.Blueprint("site", __name__, url_prefix=f"/{secret}")
    html = template("app/app.html").render(title=title).encode(errors="backslashreplace")
    site.add_url_rule("/", "page", lambda: html)
    site.add_url_rule(
        "/static/<any(review, app):folder>/<stem>.<any(js, css, svg):kind>", None, _file
    )
    for module in (audio, exports, intake, recordings, searching, settings, terms):
        site.register_blueprint(module.routes, url_prefix="/api")
    app.register_blueprint(site)

    for kind in (InputError, OSError, msgspec.DecodeError, OverflowError):
        app.register_error_handler(kind, _bad_input)
    app.register_error_handler(HTTPException, _refusal)
    return app


def _file(folder: str, stem: str, kind: str) -> flask.Response:
    return flask.send_from_directory(FOLDER / folder, f"{stem}.{kind}", mimetype=_TYPES[kind])


def _bad_input(error: Exception) -> ResponseReturnValue:
    return {"fault": for_the_page(str(error))}, 400


def _refusal(error: HTTPException) -> ResponseReturnValue:
    limits = f"qbe takes {MOST_BYTES // 10**6:,} MB and {MOST_FILES:,} files at a time"
    cause = limits if isinstance(error, RequestEntityTooLarge) else error.description
    return {"fault": cause}, error.code or 500
