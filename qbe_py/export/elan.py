"""Tiers as a new ELAN file (EAF 3.0), or added to a copy of an existing one."""

import os
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from pathlib import Path

import polars as pl
from lxml import etree

from qbe_py.annotations import xml
from qbe_py.audio.clip import Clip
from qbe_py.audio.discover import distinct
from qbe_py.export.names import one_line
from qbe_py.export.tiers import Tiers, hit_tiers, renamed
from qbe_py.files import replacing

_SCHEMA = {
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation": (
        "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
    )
}
_MIME_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mov": "video/quicktime"}
_TIER_TYPE = "hit"
_LAST_ID = "lastUsedAnnotationId"
"""The property from which ELAN numbers the next annotation that the user makes."""
_INDENT = "    "


def write_eaf(hits: pl.DataFrame, out: Path, recording: Clip) -> None:
    new_eaf(hit_tiers(hits), out, recording)


def new_eaf(tiers: Tiers, out: Path, recording: Clip) -> None:
    """Writes a new file, linked to the recording."""
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    root = etree.Element(
        "ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="qbe", DATE=now, FORMAT="3.0", VERSION="3.0"
    )
    header = etree.SubElement(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    etree.SubElement(header, "MEDIA_DESCRIPTOR", _media(Path(recording.path), out.parent))
    etree.SubElement(header, "PROPERTY", NAME=_LAST_ID)
    order = etree.SubElement(root, "TIME_ORDER")
    _add_tiers(root, order, tiers)
    etree.indent(root, _INDENT)
    _save(root, out)


def extend_eaf(source: Path, tiers: Tiers, out: Path) -> None:
    """Writes a copy of `source` with further tiers, whose times are on that file's own clock."""
    root = xml.parse(source, comments=True)
    order = root.find("TIME_ORDER")
    if root.tag != "ANNOTATION_DOCUMENT" or order is None:
        raise xml.fault(source, root, "not an ELAN file")
    _add_tiers(root, order, tiers)
    _save(root, out)


def _add_tiers(root: xml.Element, order: xml.Element, tiers: Tiers) -> None:
    """Adds tiers, their time slots and their type, each where the schema wants it."""
    types = root.findall("LINGUISTIC_TYPE")
    type_name = distinct([*{kind.get("LINGUISTIC_TYPE_ID", "") for kind in types}, _TIER_TYPE])[-1]
    old_tiers = root.findall("TIER")
    last = (old_tiers or [order])[-1]
    counter = root.find(f"HEADER/PROPERTY[@NAME='{_LAST_ID}']")
    used = [element.get("ANNOTATION_ID", "") for element in root.iterfind("TIER/ANNOTATION/*")]
    numbers = _numbers_after([*used, "" if counter is None else counter.text or ""])
    number = 0
    edges = []
    for name, intervals in renamed(tiers, (old.get("TIER_ID", "") for old in old_tiers)).items():
        tier = etree.Element("TIER", LINGUISTIC_TYPE_REF=type_name, TIER_ID=name)
        for start, end, label in intervals:
            number = next(numbers)
            wrapper = etree.SubElement(tier, "ANNOTATION")
            span = etree.SubElement(wrapper, "ALIGNABLE_ANNOTATION", ANNOTATION_ID=f"a{number}")
            etree.SubElement(span, "ANNOTATION_VALUE").text = label
            edges += [(start, span, "TIME_SLOT_REF1"), (end, span, "TIME_SLOT_REF2")]
        etree.indent(tier, _INDENT, level=1)
        last = _put_after(last, tier)
    _add_slots(order, edges)
    kind = etree.Element("LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=type_name, TIME_ALIGNABLE="true")
    _put_after((types or [last])[-1], kind)
    if counter is not None:
        counter.text = str(number) if number else counter.text or "0"


def _add_slots(order: xml.Element, edges: list[tuple[int, xml.Element, str]]) -> None:
    """Gives each (time, annotation, attribute) a new slot.

    ELAN takes the order of the slots for their order in time, so they go among the old ones.
    """
    old_slots = order.findall("TIME_SLOT")
    numbers = _numbers_after([slot.get("TIME_SLOT_ID", "") for slot in old_slots])
    timed = (slot for slot in old_slots if slot.get("TIME_VALUE", "").isdecimal())
    later = next(timed, None)
    for time, annotation, side in sorted(edges, key=lambda edge: edge[0]):
        while later is not None and int(later.attrib["TIME_VALUE"]) <= time:
            later = next(timed, None)
        name = f"ts{next(numbers)}"
        annotation.set(side, name)
        slot = etree.Element("TIME_SLOT", TIME_SLOT_ID=name, TIME_VALUE=str(time))
        if later is not None:
            slot.tail = _space_before(later)
            later.addprevious(slot)
        elif (final := next(order.iterchildren(reversed=True), None)) is not None:
            _put_after(final, slot)
        else:
            order.append(slot)


def _numbers_after(ids: list[str]) -> Iterator[int]:
    """Counts on from the highest number that ends one of the ids."""
    endings = (re.search(r"[0-9]{1,18}$", name.strip()) for name in ids)
    return count(1 + max((int(ending[0]) for ending in endings if ending), default=0))


def _put_after(anchor: xml.Element, element: xml.Element) -> xml.Element:
    """Inserts the element, indented as its neighbour is, and returns it."""
    element.tail, anchor.tail = anchor.tail, _space_before(anchor)
    anchor.addnext(element)
    return element


def _space_before(element: xml.Element) -> str | None:
    previous, parent = element.getprevious(), element.getparent()
    assert parent is not None
    return parent.text if previous is None else previous.tail


def _save(root: xml.Element, out: Path) -> None:
    with replacing(out) as scratch:
        body = etree.tostring(root.getroottree(), encoding="UTF-8")
        scratch.write_bytes(b'<?xml version="1.0" encoding="UTF-8"?>\n' + body + b"\n")


def _media(audio: Path, home: Path) -> dict[str, str]:
    """Links as ELAN writes and reads them: plain paths, with no percent-encoding."""
    relative = Path(os.path.relpath(audio.parent.resolve() / audio.name, home.resolve()))
    prefix = "" if relative.parts[0] == ".." else "./"
    return {
        "MEDIA_URL": one_line(f"file:///{audio.absolute().as_posix().lstrip('/')}"),
        "MIME_TYPE": _MIME_TYPES.get(audio.suffix.lower(), "audio/*"),
        "RELATIVE_MEDIA_URL": one_line(prefix + relative.as_posix()),
    }
