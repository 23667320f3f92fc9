"""Confirmed hits as new tiers in copies of the user's EAF and TextGrid files."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from qbe_py.annotations.labels import TIERED, find_label_files
from qbe_py.audio.discover import distinct
from qbe_py.errors import InputError
from qbe_py.export.confirmed import Confirmed, Described, Marked, Occurrence
from qbe_py.export.destination import FORMATS, check_destination
from qbe_py.export.elan import extend_eaf, new_eaf
from qbe_py.export.names import file_name
from qbe_py.export.praat import extend_textgrid, new_textgrid
from qbe_py.export.tiers import Interval, Tiers, without_overlaps
from qbe_py.faults import OnFault, report, reporting

TIER = "qbe"

log = logging.getLogger(__name__)


class Merger:
    """Writes confirmed hits on the tier `tier`, labelled with their terms."""

    def __init__(self, confirmed: Confirmed, tier: str, on_fault: OnFault) -> None:
        self._confirmed, self._tier, self._on_fault = confirmed, tier, on_fault

    def into_file(self, source: Path, out: Path) -> list[Path]:
        """Writes a copy of one file: as `out`, or in it if that is a folder."""
        if not _names_one_file(out):
            out /= source.name
        elif out.suffix.lower() != source.suffix.lower():
            raise InputError(f"{out}: a copy of {source} must end in {source.suffix}")
        check_destination(out)
        if not (described := self._confirmed.described_by(source)):
            raise InputError(f"{source}: no confirmed hit is in a recording that it describes")
        self._extend(source, described, out)
        if others := len(self._not_among(described)):
            log.info(f"Other recordings with confirmed hits, which are left out: {others:,}")
        return [out]

    def into_folder(
        self, folder: Path, out: Path, format: str | None, *, rest: bool = True
    ) -> list[Path]:
        """Writes copies of the folder's files that gain a tier, at the same paths under `out`.

        With `rest`, a recording that none of them describes gets a new file.
        """
        suffixes = [f".{format}"] if format else TIERED
        sources = [file for file in find_label_files(folder) if file.suffix.lower() in suffixes]
        gaining = self._surest(sources)
        copies = {source: out / source.relative_to(folder) for source in gaining}
        bare = self._not_among(own for described in gaining.values() for own in described)
        new = _new_files(bare if rest else [], out, format or _commonest(sources), copies.values())
        for target in (*copies.values(), *new):
            check_destination(target)

        written = []
        for source, copy in copies.items():
            with reporting(self._on_fault):
                self._extend(source, gaining[source], copy)
                written.append(copy)
        if bare:
            outcome = "get a new one" if rest else "are left out"
            log.info(f"Recordings with no annotation file, which {outcome}: {len(bare):,}")
        if idle := len(sources) - len(copies):
            log.info(f"Annotation files with no confirmed hit, which are not copied: {idle:,}")
        return [*written, *self._write_new(new)]

    def as_new_files(self, out: Path, format: str) -> list[Path]:
        """Writes a file for each recording in the folder `out`, or as `out` if there is one."""
        recordings = self._confirmed.recordings
        if len(recordings) == 1 and _names_one_file(out):
            return self._write_new({out: recordings[0]})
        new = _new_files(recordings, out, format)
        for target in new:
            check_destination(target)
        return self._write_new(new)

    def _surest(self, sources: Sequence[Path]) -> dict[Path, list[Described]]:
        """What each file describes. A doubtful one yields to the recording's own file."""
        described = {}
        for source in sources:
            with reporting(self._on_fault):
                described[source] = self._confirmed.described_by(source)
        sure = {own.recording.clip for each in described.values() for own in each if not own.doubt}
        kept = {
            source: [own for own in each if not (own.doubt and own.recording.clip in sure)]
            for source, each in described.items()
        }
        return {source: each for source, each in kept.items() if each}

    def _not_among(self, described: Iterable[Described]) -> list[Marked]:
        covered = {own.recording.clip for own in described}
        return [own for own in self._confirmed.recordings if own.clip not in covered]

    def _extend(self, source: Path, described: Iterable[Described], out: Path) -> None:
        # Praat has times before zero, and ELAN has none.
        earliest = 0.0 if _is_eaf(source) else -math.inf
        occurrences = []
        for recording, offset, doubt in described:
            if doubt:
                log.warning(doubt)
            for term, start, end in recording.occurrences:
                if end - offset > earliest:
                    occurrences.append(
                        Occurrence(term, max(earliest, start - offset), end - offset)
                    )
                else:
                    cause = f"'{term}' at {start:g} s is before the media's offset, where it starts"
                    report(InputError(f"{source}: {cause}"), self._on_fault)
        extend = extend_eaf if _is_eaf(source) else extend_textgrid
        extend(source, self._tiers(occurrences), out)

    def _write_new(self, files: dict[Path, Marked]) -> list[Path]:
        for out, recording in files.items():
            write = new_eaf if _is_eaf(out) else new_textgrid
            write(self._tiers(recording.occurrences), out, recording.clip)
        return list(files)

    def _tiers(self, occurrences: Iterable[Occurrence]) -> Tiers:
        """A word that was confirmed in two copies of a recording is there once."""
        intervals = {Interval.of(start, end, term) for term, start, end in occurrences}
        return without_overlaps({self._tier: sorted(intervals)})


def _commonest(sources: Iterable[Path]) -> str:
    formats = Counter(source.suffix.lower()[1:] for source in sources)
    return formats.most_common(1)[0][0] if formats else "eaf"


def _new_files(
    recordings: Sequence[Marked], out: Path, format: str, taken: Iterable[Path] = ()
) -> dict[Path, Marked]:
    """A file for each recording, under a name that differs in more than letter case."""
    others = list({path.relative_to(out).with_suffix("").as_posix() for path in taken})
    names = ["/".join(map(file_name, own.clip.name.split("/"))) for own in recordings]
    stems = distinct([*others, *names], str.casefold)[len(others) :]
    suffix = FORMATS[format].suffixes[0]
    return {out / (stem + suffix): own for stem, own in zip(stems, recordings, strict=True)}


def _names_one_file(out: Path) -> bool:
    return out.suffix.lower() in TIERED and not out.is_dir()


def _is_eaf(path: Path) -> bool:
    return path.suffix.lower() == ".eaf"
