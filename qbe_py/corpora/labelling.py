"""A reference's labels, under the names and in the times of the recordings that they describe."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from os.path import abspath
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

import polars as pl

from qbe_py.annotations import labels
from qbe_py.annotations.tiers import Annotations, Link, Tier, choose
from qbe_py.audio.clip import Clip
from qbe_py.corpora.media import Media, Placed
from qbe_py.corpora.microphones import own_microphone, stem_of
from qbe_py.corpora.names import Names

log = logging.getLogger(__name__)

_Row = tuple[str, int, float, float, str, str]
_COLUMNS = pl.Schema({**labels.LABELS, "speaker": pl.String()})


class Labelling(NamedTuple):
    table: pl.DataFrame
    """`LABELS`, and for tiers their `speaker`, so that overlapping talk is not interleaved."""
    annotated: list[str]
    """The recordings of TextGrids and EAFs. One with no labels has been gone through too."""


def read_labelling(
    path: Path, tier: str | None = None, audio: Names | None = None, searched: Iterable[str] = ()
) -> Labelling:
    """The labels of a CTM, RTTM, TextGrid or EAF file, or of a folder of one of those kinds.

    A TextGrid labels the recording of its own name, and an EAF the media that it links. They are
    looked for in `audio`. Without that, the names of recordings that were `searched` say which of
    the media are meant.
    """
    files = labels.label_files(path)
    if files[0].suffix.lower() in labels.MARKED:
        return Labelling(pl.concat(labels.MARKED[f.suffix.lower()](f) for f in files), [])
    media = Media(audio, archive_only=True) if audio else None
    names = Names(Clip(name, f"/{name}") for name in searched)
    rows: list[_Row] = []
    annotated, doubts = [], []
    for file in files:
        annotations = labels.read_annotations(file)
        own = labels.labelled_recording(file, path)
        tiers = choose(file, annotations.tiers, tier)
        found = (media and media.find(annotations)) or _by_name(annotations, own, names)
        rows += _rows(annotations, tiers, found)
        annotated += [placed.clip.name for placed in found]
        doubts += [p.doubt for p in found if p.doubt and p.clip.name != _usual_name(own, p.link)]
    if doubts:
        log.warning(doubts[0] + f" (and {len(doubts) - 1:,} more such)" * (len(doubts) > 1))
    for name, count in Counter(annotated).most_common(1):
        if count > 1:
            log.warning(f"{path}: {count} files describe '{name}', and the labels of all count")
    table = pl.DataFrame(rows, _COLUMNS, orient="row").unique(maintain_order=True)
    return Labelling(table, list(dict.fromkeys(annotated)))


def _usual_name(own: str, link: Link | None) -> str:
    """The name of a link's recording, if the audio's folders are laid out as the labels' are."""
    if link is None:
        return own
    return normalize("NFC", str(PurePosixPath(own).parent / link.paths[0].stem))


def _by_name(annotations: Annotations, own: str, searched: Names) -> list[Placed]:
    """The recordings that are described, when there is no audio to look among."""
    if not annotations.links:
        return [Placed(Clip(own, ""), _grid_offset(annotations))]
    links = sorted(annotations.links, key=lambda link: not link.sound)
    microphones = {own_microphone(tier, links) for tier in annotations.tiers}
    found: dict[str, Placed] = {}
    for link in links:
        places = [*link.paths, annotations.path.parent / link.paths[0].name]
        namesake = searched.fitting([abspath(place) for place in places])  # noqa: PTH100
        placed = Placed(namesake or Clip(_usual_name(own, link), ""), link.offset, link)
        if namesake or stem_of(placed) in microphones:
            found.setdefault(placed.clip.name, placed)
    # An EAF and its recording are often renamed together, which leaves the link behind.
    renamed = own in searched and not any(path.is_file() for path in links[0].paths)
    name = own if renamed else _usual_name(own, links[0])
    return list(found.values()) or [Placed(Clip(name, ""), links[0].offset, links[0])]


def _grid_offset(annotations: Annotations) -> float:
    if not annotations.domain or annotations.domain[0] == 0:
        return 0.0
    for placed in Media(Names(())).find(annotations):
        return placed.offset
    log.warning(
        f"{annotations.path}: starts at {annotations.domain[0]:g} s, and is taken to describe that "
        "part of its recording. With the audio at hand, a sound that was cut with it is recognised"
    )
    return 0.0


def _rows(
    annotations: Annotations, tiers: Sequence[Tier], found: Sequence[Placed]
) -> Iterator[_Row]:
    """A speaker's labels go to every recording but the other speakers' microphones."""
    microphones = {own_microphone(tier, annotations.links) for tier in annotations.tiers}
    for tier in tiers:
        intervals = tier.labelled()
        backwards = [
            f"{annotations.path}: '{label}' at {start:g} s ends before it starts"
            for start, end, label in intervals
            if end < start
        ]
        for fault in (*tier.faults, *backwards):
            log.warning(f"Not in the reference: {fault}")
        own, speaker = own_microphone(tier, annotations.links), tier.speaker or tier.name
        for placed in found:
            if own and stem_of(placed) in microphones - {own, None}:
                continue
            for start, end, label in intervals:
                start, end = round(start + placed.offset, 9), round(end + placed.offset, 9)
                if end >= max(start, 0):
                    yield placed.clip.name, 1, max(start, 0.0), end, label, speaker
