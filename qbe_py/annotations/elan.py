"""ELAN's annotation files (EAF)."""

from collections import defaultdict
from pathlib import Path
from urllib.parse import unquote

from qbe_py.annotations import xml
from qbe_py.annotations.tiers import Interval, Tiers

Span = tuple[float, float]


def read_eaf(path: Path) -> Tiers:
    """Every tier, in seconds of the first file of `linked_media`.

    Annotations without times of their own divide their parent's span evenly, as ELAN shows them.
    """
    root = xml.parse(path)
    if root.tag != "ANNOTATION_DOCUMENT":
        raise xml.fault(path, root, "not an ELAN file")
    origin = 0.0
    for media in _media(root)[:1]:
        origin = xml.number(path, media, "TIME_ORIGIN") if media.get("TIME_ORIGIN") else 0.0
    times = {
        xml.attribute(path, slot, "TIME_SLOT_ID"): origin + xml.number(path, slot, "TIME_VALUE")
        for slot in root.iter("TIME_SLOT")
        if slot.get("TIME_VALUE")
    }
    spans: dict[str, Span] = {}
    tiers: Tiers = {}
    for tier in _parents_first(path, root):
        spans |= _aligned(path, tier, times)
        spans |= _referring(path, tier, spans)
        intervals = tiers.setdefault(xml.attribute(path, tier, "TIER_ID"), [])
        for annotation in tier.iter("ALIGNABLE_ANNOTATION", "REF_ANNOTATION"):
            start, end = spans[xml.attribute(path, annotation, "ANNOTATION_ID")]
            label = annotation.findtext("ANNOTATION_VALUE", "")
            intervals.append(Interval(start / 1000, end / 1000, label))
    return tiers


def linked_media(path: Path) -> list[Path]:
    """Where the file says that its main recording is: by the relative link, then the absolute."""
    return [
        path.parent / spelling.removeprefix("file://").removeprefix("file:")
        for media in _media(xml.parse(path))[:1]
        for url in filter(None, (media.get("RELATIVE_MEDIA_URL"), media.get("MEDIA_URL")))
        # ELAN leaves its links unescaped, and other writers escape them.
        for spelling in (url, unquote(url))
    ]


def _media(root: xml.Element) -> list[xml.Element]:
    """Sound before video."""
    return sorted(
        root.iter("MEDIA_DESCRIPTOR"), key=lambda m: "audio" not in m.get("MIME_TYPE", "")
    )


def _parents_first(path: Path, root: xml.Element) -> list[xml.Element]:
    children = defaultdict(list)
    for tier in root.iter("TIER"):
        children[tier.get("PARENT_REF") or None].append(tier)
    order = children.pop(None, [])
    for tier in order:
        order.extend(children.pop(tier.get("TIER_ID"), []))
    for parent, orphans in children.items():
        raise xml.fault(path, orphans[0], f"the parent tier '{parent}' is missing or circular")
    return order


def _aligned(path: Path, tier: xml.Element, times: dict[str, float]) -> dict[str, Span]:
    """Spans in milliseconds. Adds the times that it gives to unaligned slots to `times`."""
    slots = {
        annotation: (
            xml.attribute(path, annotation, "TIME_SLOT_REF1"),
            xml.attribute(path, annotation, "TIME_SLOT_REF2"),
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
    spans = {}
    for annotation, (first, last) in slots.items():
        if first not in times or last not in times:
            raise xml.fault(path, annotation, "the annotation has no time. Align it in ELAN.")
        if times[last] < times[first]:
            raise xml.fault(path, annotation, "the annotation ends before it starts")
        spans[xml.attribute(path, annotation, "ANNOTATION_ID")] = times[first], times[last]
    return spans


def _referring(path: Path, tier: xml.Element, parents: dict[str, Span]) -> dict[str, Span]:
    children: dict[str, list[xml.Element]] = defaultdict(list)
    for annotation in tier.iter("REF_ANNOTATION"):
        children[xml.attribute(path, annotation, "ANNOTATION_REF")].append(annotation)
    spans = {}
    for parent, siblings in children.items():
        if parent not in parents:
            raise xml.fault(path, siblings[0], f"refers to '{parent}', which is missing")
        names = [xml.attribute(path, sibling, "ANNOTATION_ID") for sibling in siblings]
        after = {s.get("PREVIOUS_ANNOTATION"): n for s, n in zip(siblings, names, strict=True)}
        chain: list[str] = []
        while name := after.pop(chain[-1] if chain else None, None):
            chain.append(name)
        start, end = parents[parent]
        step = (end - start) / len(names)
        # Some writers omit PREVIOUS_ANNOTATION and rely on the order in the file.
        for i, name in enumerate(chain if len(chain) == len(names) else names):
            spans[name] = start + i * step, start + (i + 1) * step
    return spans
