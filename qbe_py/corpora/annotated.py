"""Labelled stretches of recordings, from a TextGrid, an EAF, an export of one, or a table."""

import logging
from collections.abc import Iterator, Sequence
from os.path import isfile
from pathlib import Path

from msgspec.structs import replace

from qbe_py.annotations.exports import read_export
from qbe_py.annotations.labels import TIERED, read_annotations
from qbe_py.annotations.tiers import WORD_TIERS, Annotations, Tier, choose
from qbe_py.corpora.examples import OVERRUN, SYNONYMS, Finder, Labelled, span_of
from qbe_py.corpora.media import Media, Placed, not_found
from qbe_py.corpora.microphones import best_recording
from qbe_py.corpora.names import Names
from qbe_py.corpora.rows import read_rows
from qbe_py.errors import InputError
from qbe_py.faults import OnFault, report, reporting

log = logging.getLogger(__name__)


def read_annotated(
    path: Path,
    archive: Names,
    tier: str | None = None,
    channel: int | None = None,
    on_fault: OnFault = None,
    *,
    usual: Sequence[str] = WORD_TIERS,
    headings: Sequence[str] = SYNONYMS["term"],
) -> list[Labelled]:
    """The intervals of a tier, or the rows of a table, each as a clip of the right recording.

    Without `tier`, one with a `usual` name is read. A table's labels are in the column `term`, or
    else under the first of `headings` that it has.
    """
    media, finder = Media(archive), Finder(path.parent, [archive], channel)
    if path.suffix.lower() in TIERED:
        return _spans(read_annotations(path), tier, usual, media, finder, on_fault)
    synonyms = {**SYNONYMS, "term": headings}
    sessions = read_export(path, synonyms, on_fault)
    if sessions is None:
        return read_rows(path, synonyms, archive, channel, on_fault)
    spans = []
    for session in sessions:
        with reporting(on_fault):
            names = (*usual, "term", *headings)
            spans += _spans(_with_links(session), tier, names, media, finder, on_fault)
    return spans


def recordings_of(path: Path, archive: Names) -> list[Placed]:
    """The recordings that a TextGrid or EAF describes, as far as they can be found."""
    return Media(archive).find(read_annotations(path))


def _with_links(export: Annotations) -> Annotations:
    """An export with the media of the file that it was made from, if that is at hand."""
    links = export.links
    if not links:
        sources = [export.path.with_suffix(suffix) for suffix in (".eaf", ".TextGrid")]
    elif links[0].paths[0].suffix.lower() in TIERED:
        sources = [*links[0].paths, export.path.parent / links[0].paths[0].name]
        links = [links[0]._replace(paths=[path.with_suffix(".wav") for path in sources])]
    else:
        sources = []
    domain = None
    if source := next(filter(isfile, sources), None):
        original = read_annotations(source)
        links, domain = original.links or links, original.domain
    if any(link.offset for link in links):
        log.warning(f"{export.path}: its times are taken to be ELAN's, without the media's offset")
    return export._replace(links=links, domain=domain)


def _spans(
    annotations: Annotations,
    wanted: str | None,
    usual: Sequence[str],
    media: Media,
    finder: Finder,
    on_fault: OnFault,
) -> list[Labelled]:
    """The labelled intervals of the wanted tiers, in order of time."""
    path = annotations.path
    tiers = [t for t in choose(path, annotations.tiers, wanted, usual) if t.faults or t.labelled()]
    if not tiers:
        return []
    if not (found := media.find(annotations)):
        raise not_found(annotations)
    timed: list[tuple[float, Labelled]] = []
    doubts = set()
    for tier in tiers:
        for fault in tier.faults:
            report(InputError(fault), on_fault)
        if tier.estimated:
            log.warning(
                f"{path}: {tier.estimated:,} annotations of '{tier.name}' have no times of their "
                "own, and are given even shares of their parents'. Align them for better results"
            )
        with reporting(on_fault):
            placed = best_recording(tier, annotations, found)
            finder.probe(Path(placed.clip.path))
            doubts.add(placed.doubt)
            timed += _tier_spans(path, tier, placed, finder, on_fault)
    for doubt in sorted(doubts - {""}):
        log.warning(doubt)
    return [span for _, span in sorted(timed, key=lambda pair: pair[0])]


def _tier_spans(
    path: Path, tier: Tier, placed: Placed, finder: Finder, on_fault: OnFault
) -> Iterator[tuple[float, Labelled]]:
    """Each interval's start in the annotations' own time, and its clip."""
    recording = replace(placed.clip, speaker=tier.speaker or placed.clip.speaker)
    for interval in tier.labelled():
        where = f"{path}, '{interval.label[:40]}' at {interval.start:g} s"
        start, end = (round(time + placed.offset, 9) for time in (interval.start, interval.end))
        with reporting(on_fault):
            if start < 0 and end <= 0:
                raise InputError(f"{where}: lies before the start of {recording.path}")
            if start < -OVERRUN:
                log.warning(f"{where}: starts {-start:g} s before {recording.path} does")
            clip = finder.checked(span_of(recording, max(0.0, start), end), where)
            yield interval.start, Labelled(interval.label, clip, where, tier=tier.name)
