"""Confirmed hits by recording, and the annotation files that describe those recordings."""

import filecmp
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from qbe_py.annotations.elan import read_links
from qbe_py.annotations.labels import read_annotations
from qbe_py.annotations.tiers import Annotations
from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.decode import probe
from qbe_py.corpora.media import Media
from qbe_py.corpora.names import Names
from qbe_py.errors import InputError
from qbe_py.faults import OnFault, report, reporting

_SAMPLE_BYTES = 4096


class Occurrence(NamedTuple):
    term: str
    start: float
    end: float


class Marked(NamedTuple):
    """A recording with confirmed hits."""

    clip: Clip
    occurrences: list[Occurrence]


class Described(NamedTuple):
    """A marked recording that an annotation file describes."""

    recording: Marked
    offset: float
    """The second of the recording at which the annotations' time is 0."""
    doubt: str
    """For the user, if the recording only stands in for the one that the file names."""


class Confirmed:
    """The hits of `queries` that are marked right."""

    def __init__(
        self,
        queries: Iterable[Query],
        archive: Mapping[str, Clip],
        on_fault: OnFault,
        *,
        by_contents: bool,
    ) -> None:
        """`archive` has the searched recordings, if they are known. They tell namesakes apart.

        A marks file marks a recording `by_contents`, and so each copy of it. A table names one
        file, for which a copy can only stand in.
        """
        self.recordings = _by_recording(queries, Names(archive), on_fault)
        self._media = Media(Names([*archive.values(), *(own.clip for own in self.recordings)]))
        self._by_contents = by_contents
        self._by_sample = defaultdict(list)
        for recording in self.recordings:
            self._by_sample[_sample(Path(recording.clip.path))].append(recording)

    def described_by(self, annotations: Path) -> list[Described]:
        """The marked recordings that an EAF or a TextGrid describes.

        Most files of an archive describe none, which is seen without reading their tiers.
        """
        if annotations.suffix.lower() == ".eaf":
            return self._described(Annotations(annotations, [], read_links(annotations)))
        # A grid's name says which recording it is for, and its times where in that it starts.
        is_marked = self._described(Annotations(annotations, []))
        return self._described(read_annotations(annotations)) if is_marked else []

    def _described(self, annotations: Annotations) -> list[Described]:
        described = []
        for placed in self._media.find(annotations):
            linked = Path(placed.clip.path)
            itself, copies = self._with_contents_of(linked)
            sure = [*itself, *copies] if self._by_contents else itself
            described += [Described(own, placed.offset, placed.doubt) for own in sure]
            for own in [] if sure else copies:
                doubt = f"{annotations.path}: describes {linked}, a copy of {own.clip.path}"
                described.append(Described(own, placed.offset, doubt))
        return described

    def _with_contents_of(self, path: Path) -> tuple[list[Marked], list[Marked]]:
        """The marked recordings that are this very file, and those that are copies of it."""
        itself, copies = [], []
        for own in self._by_sample.get(_sample(path), []) if path.is_file() else []:
            if path.samefile(own.clip.path):
                itself.append(own)
            elif filecmp.cmp(path, own.clip.path, shallow=False):
                copies.append(own)
        return itself, copies


def _by_recording(queries: Iterable[Query], archive: Names, on_fault: OnFault) -> list[Marked]:
    occurrences = defaultdict(list)
    for query in queries:
        for clip in query.right:
            with reporting(on_fault):
                end = probe(Path(clip.path)).duration if clip.end is None else clip.end
                occurrences[clip.path].append(Occurrence(query.name, clip.start, end))
    root = os.path.commonpath([Path(path).parent for path in occurrences] or [Path()])
    recordings = []
    for path, own in occurrences.items():
        if Path(path).is_file():
            name = Path(path).relative_to(root).with_suffix("").as_posix()
            recordings.append(Marked(archive.at(path) or Clip(name, path), own))
        else:
            cause = f"is not there, so its {len(own):,} confirmed hit(s) are left out"
            report(InputError(f"{path}: {cause}"), on_fault)
    return recordings


def _sample(path: Path) -> tuple[int, int]:
    """A file's size and a hash of its middle, which tell most files apart without reading them."""
    size = path.stat().st_size
    with path.open("rb") as file:
        file.seek(size // 2)
        return size, hash(file.read(_SAMPLE_BYTES))
