"""Hits as an ELAN annotation file, EAF 3.0."""

import os
from datetime import datetime
from pathlib import Path

import polars as pl
from lxml import etree

from qbe_py.audio.clip import Clip
from qbe_py.export.names import one_line
from qbe_py.export.tiers import tiers
from qbe_py.files import replacing

_SCHEMA = {
    "{http://www.w3.org/2001/XMLSchema-instance}noNamespaceSchemaLocation": (
        "http://www.mpi.nl/tools/elan/EAFv3.0.xsd"
    )
}
_MIME_TYPES = {".wav": "audio/x-wav", ".mp4": "video/mp4", ".mov": "video/quicktime"}


def write_eaf(hits: pl.DataFrame, out: Path, recording: Clip) -> None:
    add = etree.SubElement
    now = datetime.now().astimezone().isoformat(timespec="seconds")
    root = etree.Element(
        "ANNOTATION_DOCUMENT", _SCHEMA, AUTHOR="qbe", DATE=now, FORMAT="3.0", VERSION="3.0"
    )
    header = add(root, "HEADER", MEDIA_FILE="", TIME_UNITS="milliseconds")
    add(header, "MEDIA_DESCRIPTOR", _media(Path(recording.path), out))
    order = add(root, "TIME_ORDER")
    slots = []
    number = 0
    for name, intervals in tiers(hits).items():
        tier = add(root, "TIER", LINGUISTIC_TYPE_REF="hit", TIER_ID=name)
        for start, end, label in intervals:
            number += 1
            annotation = add(
                add(tier, "ANNOTATION"), "ALIGNABLE_ANNOTATION", ANNOTATION_ID=f"a{number}"
            )
            add(annotation, "ANNOTATION_VALUE").text = label
            slots += [(start, annotation, "TIME_SLOT_REF1"), (end, annotation, "TIME_SLOT_REF2")]
    # ELAN takes the order of the slots for their order in time.
    for slot, (time, annotation, side) in enumerate(sorted(slots, key=lambda slot: slot[0]), 1):
        add(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{slot}", TIME_VALUE=str(time))
        annotation.set(side, f"ts{slot}")
    add(header, "PROPERTY", NAME="lastUsedAnnotationId").text = str(number)
    add(root, "LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID="hit", TIME_ALIGNABLE="true")
    with replacing(out) as scratch:
        scratch.write_bytes(
            etree.tostring(root, encoding="UTF-8", xml_declaration=True, pretty_print=True)
        )


def _media(audio: Path, out: Path) -> dict[str, str]:
    """Links as ELAN writes and reads them: plain paths, with no percent-encoding."""
    relative = Path(os.path.relpath(audio.parent.resolve() / audio.name, out.parent.resolve()))
    prefix = "" if relative.parts[0] == ".." else "./"
    return {
        "MEDIA_URL": one_line(f"file:///{audio.absolute().as_posix().lstrip('/')}"),
        "MIME_TYPE": _MIME_TYPES.get(audio.suffix.lower(), "audio/*"),
        "RELATIVE_MEDIA_URL": one_line(prefix + relative.as_posix()),
    }
