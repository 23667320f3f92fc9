"""What all requests share: the recordings, the marks file and a scratch folder."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, TypeVar

import flask
import msgspec

from qbe_py.marks.file import MarksFile
from qbe_py.server.library import Library

T = TypeVar("T")
Seconds = Annotated[float, msgspec.Meta(ge=0, le=1e9)]
Channel = Annotated[int, msgspec.Meta(ge=1, le=1024)] | None


@dataclass
class Project:
    library: Library
    marks: MarksFile
    scratch: Path
    """Lasts as long as the server."""
    threads: int | None = None
    """For a search."""
    downloads: dict[str, Path] = field(default_factory=dict)
    """The latest exports, by the token in their address."""

    @property
    def sounds(self) -> Path:
        """Where the marks file's examples are written for a search to read."""
        return self.scratch / "sounds"


def project() -> Project:
    return flask.current_app.extensions["qbe"]


def body(kind: type[T]) -> T:
    """The request's JSON, checked against `kind`."""
    return msgspec.json.decode(flask.request.get_data(), type=kind)


def fields(kind: type[T]) -> T:
    """The request's form or query string, checked against `kind`. A ticked box is true."""
    given = flask.request.values.to_dict()
    flags = {field.encode_name for field in msgspec.structs.fields(kind) if field.type is bool}  # type: ignore[arg-type]
    return msgspec.convert(given | dict.fromkeys(flags & set(given), True), kind, strict=False)
