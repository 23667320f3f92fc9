"""ELAN's annotation files (EAF)."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from qbe_py.annotations import xml
from qbe_py.annotations.tiers import Annotations, Interval, Link, Tier
from qbe_py.audio.discover import VIDEO_SUFFIXES
from qbe_py.errors import InputError

Span = tuple[float, float]
"""Milliseconds."""


def read_eaf(path: Path) -> Annotations:
    """Every tier, in seconds of ELAN's own time line, and the linked media.

    Annotations without times of their own divide their parent's span evenly, as ELAN shows them.
    One that cannot be placed at all is among its tier's faults.
    """
    root = xml.parse(path)
    if root.tag != "ANNOTATION_DOCUMENT":
        raise xml.fault(path, root, "not an ELAN file")
    times = {}
    for slot in root.iter("TIME_SLOT"):
        with suppress(InputError):
            times[slot.get("TIME_SLOT_ID", "")] = xml.number(path, slot, "TIME_VALUE")
    spans: dict[str, Span] = {}
    estimated: set[str] = set()
    stated = frozenset(times)
    for tier in _parents_first(root):
        _place_aligned(tier, times, stated, spans, estimated)
        _place_referring(tier, spans, estimated)
    tiers = [_tier(path, tier, spans, estimated) for tier in root.iter("TIER")]
    return Annotations(path, tiers, _links(path, root))


def read_links(path: Path) -> list[Link]:
    """The linked media alone, for which only the start of the file is read."""
    for header in xml.stream(path, "HEADER"):
        links = _links(path, header)
        # An unfinished parser keeps what it has read until the next collection of garbage.
        header.getroottree().getroot().clear()
        return links
    raise InputError(f"{path}: not an ELAN file")


def media_link(folder: Path, *urls: str, offset: float = 0.0) -> Link:
    """A link from the URLs that ELAN has for one file, on any system. They start from `folder`."""
    paths = []
    for url in urls:
        place = re.sub(r"(?i)^file:(//localhost)?(/+(?=\.\.?/))?", "", url.replace("\\", "/"))
        place = re.sub(r"^/+", "/", place)
        # ELAN leaves its links unescaped, and other writers escape them.
        paths += [folder / place, folder / unquote(place).replace("\\", "/").replace("\0", "")]
    return Link(list(dict.fromkeys(paths)), offset, paths[0].suffix.lower() not in VIDEO_SUFFIXES)


def _links(path: Path, root: xml.Element) -> list[Link]:
    links = []
    for media in root.iter("MEDIA_DESCRIPTOR"):
        urls = [url for name in ("RELATIVE_MEDIA_URL", "MEDIA_URL") if (url := media.get(name))]
        origin = xml.number(path, media, "TIME_ORIGIN") if media.get("TIME_ORIGIN") else 0.0
        if urls:
            links.append(media_link(path.parent, *urls, offset=origin / 1000))
    # The first versions of ELAN named one file in the header itself.
    old = [header.get("MEDIA_FILE", "") for header in root.iter("HEADER")]
    return links or [media_link(path.parent, url) for url in old if url.strip()]


def _tier(path: Path, tier: xml.Element, spans: dict[str, Span], estimated: set[str]) -> Tier:
    name = tier.get("TIER_ID", "")
    intervals, faults, guesses = [], [], 0
    for annotation in tier.iter("ALIGNABLE_ANNOTATION", "REF_ANNOTATION"):
        label = annotation.findtext("ANNOTATION_VALUE", "")
        if span := spans.get(_id(annotation)):
            intervals.append(Interval(span[0] / 1000, span[1] / 1000, label))
            guesses += bool(label.strip()) and _id(annotation) in estimated
        elif label.strip():
            cause = "has no time. Align it in ELAN"
            if parent := annotation.get("ANNOTATION_REF"):
                cause = f"refers to the annotation '{parent}', which is missing or has no time"
            faults.append(str(xml.fault(path, annotation, f"'{label}' on '{name}' {cause}")))
    kind, participant = tier.get("LINGUISTIC_TYPE_REF", ""), tier.get("PARTICIPANT", "").strip()
    return Tier(name, intervals, kind, participant, faults=faults, estimated=guesses)


def _id(annotation: xml.Element) -> str:
    return annotation.get("ANNOTATION_ID") or annotation.getroottree().getpath(annotation)


def _parents_first(root: xml.Element) -> list[xml.Element]:
    """The tiers, ending with those whose parent is missing or circular."""
    children = defaultdict(list)
    for tier in root.iter("TIER"):
        children[tier.get("PARENT_REF") or None].append(tier)
    order = children.pop(None, [])
    for tier in order:
        order.extend(children.pop(tier.get("TIER_ID"), []))
    return order + [tier for orphans in children.values() for tier in orphans]


def _place_aligned(
    tier: xml.Element,
    times: dict[str, float],
    stated: frozenset[str],
    spans: dict[str, Span],
    estimated: set[str],
) -> None:
    """Add the spans of annotations that lie between time slots, and times for unaligned slots."""
    slots = {
        _id(annotation): (
            annotation.get("TIME_SLOT_REF1", ""),
            annotation.get("TIME_SLOT_REF2", ""),
        )
        for annotation in tier.iter("ALIGNABLE_ANNOTATION")
    }
    following = dict(slots.values())
    for first in [slot for slot in following if slot in times]:
        chain = [following[first]]
        while chain[-1] not in times and chain[-1] in following:
            chain.append(following.pop(chain[-1]))
        if chain[-1] in times:
            step = (times[chain[-1]] - times[first]) / len(chain)
            times |= {slot: times[first] + i * step for i, slot in enumerate(chain[:-1], 1)}
    for name, (first, last) in slots.items():
        if first in times and last in times:
            spans[name] = times[first], times[last]
            if not stated >= {first, last}:
                estimated.add(name)


def _place_referring(tier: xml.Element, spans: dict[str, Span], estimated: set[str]) -> None:
    """Add the spans of annotations that take their time from a parent."""
    children: dict[str, list[xml.Element]] = defaultdict(list)
    for annotation in tier.iter("REF_ANNOTATION"):
        children[annotation.get("ANNOTATION_REF", "")].append(annotation)
    for parent, siblings in children.items():
        if parent not in spans:
            continue
        names = _in_order(siblings)
        start, end = spans[parent]
        step = (end - start) / len(names)
        spans |= {name: (start + i * step, start + (i + 1) * step) for i, name in enumerate(names)}
        if len(names) > 1 or parent in estimated:
            estimated.update(names)


def _in_order(siblings: list[xml.Element]) -> list[str]:
    after = {sibling.get("PREVIOUS_ANNOTATION"): _id(sibling) for sibling in siblings}
    chain: list[str] = []
    while name := after.pop(chain[-1] if chain else None, None):
        chain.append(name)
    # Some writers omit PREVIOUS_ANNOTATION and rely on the order in the file.
    return chain if len(chain) == len(siblings) else list(map(_id, siblings))
