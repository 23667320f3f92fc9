"""Keeping other sites out of a server that any page in the user's browser can send to."""

import flask
from werkzeug.exceptions import Forbidden

_LOOPBACK_NAMES = ("localhost", "127.0.0.1", "[::1]")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # A shared server's secret is in its address.
    "Referrer-Policy": "no-referrer",
}


def guard(app: flask.Flask, shared: bool) -> None:
    """A `shared` server answers to any host name, since its secret keeps strangers out."""
    if not shared:
        app.before_request(_require_loopback_name)
    app.before_request(_require_own_page)
    app.after_request(_add_headers)


def _require_loopback_name() -> None:
    """A site can point its own name at this machine, and the browser then lets it read."""
    host = flask.request.headers.get("Host", "").lower()
    if host not in _LOOPBACK_NAMES and host.rpartition(":")[0] not in _LOOPBACK_NAMES:
        raise Forbidden("Open qbe at localhost, or start it with --host to share it")


def _require_own_page() -> None:
    """Another site may link to the page, and do nothing else."""
    request = flask.request
    if request.endpoint == "site.page":
        return
    # Browsers say where a request is from only to localhost and over HTTPS.
    from_elsewhere = request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none")
    # To send a header of its own, another site needs a consent that is never given.
    unsigned = request.method not in ("GET", "HEAD") and "X-Requested-With" not in request.headers
    if from_elsewhere or unsigned:
        raise Forbidden("Only qbe's own page may ask for this")


def _add_headers(response: flask.Response) -> flask.Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
