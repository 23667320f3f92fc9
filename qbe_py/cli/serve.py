"""`qbe serve`"""

import argparse
import logging
import os
import secrets
import signal
import sys
import threading
import webbrowser
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

from waitress.server import create_server

from qbe_py.cli.index import add_options
from qbe_py.errors import InputError
from qbe_py.index.catalog import is_index
from qbe_py.index.index import Index
from qbe_py.index.progress import Progress
from qbe_py.marks.file import DEFAULT_NAME, MarksFile, default_path
from qbe_py.server.app import create_app
from qbe_py.server.library import Library
from qbe_py.server.listening import LOOPBACK, USUAL_PORT, addresses, listen
from qbe_py.server.project import Project

_REQUESTS_AT_ONCE = 8

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("archive", metavar="ARCHIVE", type=Path, help="a folder, one recording, or an index")
    add("--marks", metavar="FILE", type=Path, help=f"default: {DEFAULT_NAME} among the recordings")
    add("--port", metavar="N", type=_port, help=f"default: {USUAL_PORT}, or else any free one")
    add(
        "--host",
        metavar="ADDRESS",
        help="share the page behind a secret link; 0.0.0.0 is every network of this machine",
    )
    add("--no-browser", action="store_true", help="only print the address")
    add_options(parser)


def run(args: argparse.Namespace) -> NoReturn:
    _serve(_library(args), args)
    # Python would wait for an update or a search, which may take minutes. Both survive a kill.
    os._exit(0)


def _serve(library: Library, args: argparse.Namespace) -> None:
    """Returns on Ctrl+C or SIGTERM."""
    secret = secrets.token_urlsafe(16) if args.host else ""
    with (
        listen(args.host or LOOPBACK, args.port) as socket,
        closing(MarksFile(args.marks or _marks_path(library.folder))) as marks,
        TemporaryDirectory(prefix="qbe-", ignore_cleanup_errors=True) as scratch,
    ):
        title = (args.archive if args.archive.is_file() else library.folder).resolve().name
        app = create_app(Project(library, marks, Path(scratch), args.threads), title, secret)
        server = create_server(
            app,
            sockets=[socket],
            threads=_REQUESTS_AT_ONCE,
            max_request_body_size=app.config["MAX_CONTENT_LENGTH"],
        )
        # A page asks for many pictures at once, which is no cause for a warning.
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        if is_index(args.archive):
            library.warm_up()
        else:
            library.update()
        _announce(*addresses(socket, secret), marks.path, args)
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        server.run()


def _library(args: argparse.Namespace) -> Library:
    """An index is opened as it is. So is a folder's, if the cache has one, until it is updated."""
    choice = {"system": args.system, "config": args.config, "channel": args.channel}
    index: Index | None
    path: Path | None
    if is_index(args.archive):
        index = Index(args.archive, args.system, args.config)
        if args.channel not in (None, index.channel or "mixed"):
            raise InputError(f"{args.archive}: is not of that channel. Give it to `qbe index`")
        audio, path = index.root, index.path
    elif args.archive.exists():
        index = Index.cached(args.archive, **choice)
        audio, path = args.archive.absolute(), index.path if index else None
    else:
        raise InputError(f"{args.archive}: no such file or folder")

    def build(progress: Progress) -> Index:
        options = {"prune": args.prune, "threads": args.threads, "progress": progress}
        return Index.build(audio, path, **choice, **options)

    return Library(audio.parent if audio.is_file() else audio, build, index)


def _marks_path(recordings: Path) -> Path:
    if not recordings.is_dir():
        raise InputError(
            f"{recordings}: the recordings are not there, and their marks are kept with them. "
            "Connect their drive, or give --marks"
        )
    return default_path(recordings)


def _announce(here: str, there: str, marks: Path, args: argparse.Namespace) -> None:
    print(f"qbe is at {here}", flush=True)
    if args.host:
        print(f"Anyone with this link can listen, and change the marks: {there}", flush=True)
    log.info(f"Marks are saved in {marks}. Press Ctrl+C to stop.")
    # With no screen, a browser that runs in the terminal would take it over.
    has_screen = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
    if has_screen and not args.no_browser:
        threading.Thread(target=webbrowser.open, args=[here], daemon=True).start()


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"{text!r} is not a port, from 0 to 65535")
    return int(text)
