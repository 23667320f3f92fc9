"""Checking users' settings against the structs that define them."""

import difflib
import re
from collections.abc import Iterable
from typing import Annotated, Any, TypeVar

import msgspec

from qbe_py.errors import InputError

S = TypeVar("S", bound=msgspec.Struct)

NAME = r"\w[\w.+-]*"
"""Names of tokenizers, systems, experiments and splits become names of files."""
Name = Annotated[str, msgspec.Meta(pattern=f"^{NAME}$")]


def convert(settings: Any, struct: type[S], where: str) -> S:
    """Numbers may be strings, since YAML reads `1e-4` as one."""
    try:
        return msgspec.convert(settings, struct, strict=False)
    except msgspec.ValidationError as error:
        message = (
            str(error).replace("`$.", "`").replace("Object contains unknown field", "no setting")
        )
        if unknown := re.fullmatch(r"no setting `(.*)`", message):
            message += f". {choices(unknown[1], struct.__struct_fields__)}"
        raise InputError(f"{where}: {message}") from None


def choices(wrong: str, known: Iterable[str]) -> str:
    known = list(known)
    close = difflib.get_close_matches(wrong.lower(), known, 1)
    return f"Did you mean `{close[0]}`?" if close else f"There are: {', '.join(known)}"
