"""The socket that the server listens on, and the address at which people reach it."""

import errno
import socket

from qbe_py.errors import InputError

USUAL_PORT = 8765
LOOPBACK = "127.0.0.1"


def listen(host: str, port: int | None) -> socket.socket:
    """With no `port`, takes the usual one, or else any that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, USUAL_PORT if port is None else port), family=family)
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(host, 0)
        cause = str(error.strerror).partition(" (")[0]
        raise InputError(f"cannot listen on {host}, port {port or USUAL_PORT}: {cause}") from None


def addresses(server: socket.socket, secret: str) -> tuple[str, str]:
    """The page's address for this machine, and for others."""
    host, port = server.getsockname()[:2]
    everywhere = host in ("0.0.0.0", "::")
    named = f"[{host}]" if ":" in host else host
    here = {"0.0.0.0": LOOPBACK, "::": "[::1]"}.get(host, named)
    path = f"{secret}/" if secret else ""
    there = socket.gethostname() if everywhere else named
    return f"http://{here}:{port}/{path}", f"http://{there}:{port}/{path}"
