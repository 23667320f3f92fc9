"""The one XML parser. It never expands an entity and never fetches anything."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from lxml import etree

from qbe_py.errors import InputError

Element: TypeAlias = etree._Element

_SAFE: dict[str, Any] = {
    "resolve_entities": False,
    "no_network": True,
    "load_dtd": False,
    "remove_comments": True,
    "remove_pis": True,
}


def parse(path: Path, comments: bool = False) -> Element:
    """The root of a whole document. `comments` keeps those, and processing instructions."""
    options: dict[str, Any] = _SAFE | {"remove_comments": not comments, "remove_pis": not comments}
    with _reporting(path), path.open("rb") as file:
        root = etree.parse(file, etree.XMLParser(**options)).getroot()
    _refuse_entities(path, root)
    return root


def stream(path: Path, *tags: str) -> Iterator[Element]:
    """Each complete element with one of `tags`, emptied afterwards so that memory stays bounded."""
    with _reporting(path), path.open("rb") as file:
        for count, (_, element) in enumerate(etree.iterparse(file, tag=tags, **_SAFE)):
            if count == 0:
                _refuse_entities(path, element)
            yield element
            element.clear()


def attribute(path: Path, element: Element, name: str) -> str:
    value = element.get(name, "").strip()
    if not value:
        raise fault(path, element, f"<{element.tag}> has no {name}")
    return value


def number(path: Path, element: Element, name: str) -> float:
    """An attribute that holds a finite number."""
    text = attribute(path, element, name)
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise fault(path, element, f"{name} '{text}' is not a finite number")


def fault(path: Path, element: Element, cause: str) -> InputError:
    return InputError(f"{path}, line {element.sourceline}: {cause}")


@contextmanager
def _reporting(path: Path) -> Iterator[None]:
    try:
        yield
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}, line {error.lineno}: malformed XML: {error.msg}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def _refuse_entities(path: Path, element: Element) -> None:
    # libxml2 expands entities in attributes whatever it is told, and drops them from text.
    document: Any = element.getroottree().docinfo
    if document.internalDTD is not None and document.internalDTD.entities():
        raise InputError(
            f"{path}: declares XML entities, which are never expanded. Spell them out."
        )
