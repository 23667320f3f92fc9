"""What an update has to do, worked out without touching the disk."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from msgspec.structs import replace

from qbe_py.audio.discover import distinct
from qbe_py.index.entries import Entry
from qbe_py.index.shards import Stored
from qbe_py.index.survey import Absence, Survey


@dataclass
class Changes:
    """Each file that can be used, and each recording of the index, is in one of these lists."""

    unchanged: list[Stored] = field(default_factory=list)
    copied: list[Stored] = field(default_factory=list)
    """Files with the contents of a recording that was indexed at another path."""
    resumed: list[Stored] = field(default_factory=list)
    """Files that an unfinished update encoded."""
    to_encode: list[Entry] = field(default_factory=list)
    replaced: list[Stored] = field(default_factory=list)
    """Recordings whose file has changed. They stay if the new one cannot be encoded."""
    kept: list[Stored] = field(default_factory=list)
    """Recordings whose files are absent or cannot be used."""
    moved_away: list[Stored] = field(default_factory=list)
    """Recordings whose files are absent, and whose contents are among the `copied`."""
    removed: list[Stored] = field(default_factory=list)

    def reused(self) -> list[Stored]:
        """The files whose streams are there already."""
        return [*self.unchanged, *self.copied, *self.resumed]


def diff(
    indexed: Sequence[Stored], drafted: Sequence[Stored], found: Survey, prune: bool
) -> Changes:
    """Match the files that were found with stored streams, by their contents."""
    changes = Changes()
    at_path = {stored.entry.clip.path: stored for stored in indexed}
    in_index = {_contents(stored.entry): stored for stored in indexed}
    in_draft = {_contents(stored.entry): stored for stored in drafted}
    for file in found.files:
        before = at_path.get(file.clip.path)
        if before and _is_same(file, before.entry):
            changes.unchanged.append(_with_streams_of(file, before))
            continue
        changes.replaced += [before] if before else []
        if source := file.digest and in_index.get(_contents(file)):
            changes.copied.append(_with_streams_of(file, source))
        elif source := file.digest and in_draft.get(_contents(file)):
            changes.resumed.append(_with_streams_of(file, source))
        else:
            changes.to_encode.append(file)
    copied = {stored.entry.digest for stored in changes.copied}
    usable = {file.clip.path for file in found.files}
    for stored in (stored for stored in indexed if stored.entry.clip.path not in usable):
        absence = found.absent.get(stored.entry.clip.path)
        if absence not in (None, Absence.NOT_GIVEN) and stored.entry.digest in copied:
            changes.moved_away.append(stored)
        elif prune or absence is Absence.DELETED:
            changes.removed.append(stored)
        else:
            changes.kept.append(stored)
    if not prune:
        changes.kept += _drafted_and_absent(indexed, drafted, changes.resumed, found)
    return changes


def _drafted_and_absent(
    indexed: Sequence[Stored], drafted: Sequence[Stored], resumed: Sequence[Stored], found: Survey
) -> list[Stored]:
    """What an unfinished update added, and this one cannot use. That work is not lost either."""
    paths, slots = {entry.clip.path for entry, _ in indexed}, {slot for _, slot in resumed}
    latest = {stored.entry.clip.path: stored for stored in drafted}
    return [
        stored
        for path, stored in latest.items()
        if (
            path in found.faults
            or found.absent.get(path) in (Absence.OUT_OF_REACH, Absence.NOT_GIVEN)
        )
        and path not in paths
        and stored.slot not in slots
    ]


def with_distinct_names(recordings: Sequence[Stored], fixed: Sequence[Stored]) -> list[Stored]:
    """The `fixed` recordings and the others, which take their extension where a name is taken."""
    taken = {entry.clip.name for entry, _ in fixed}
    clips = [entry.clip for entry, _ in recordings]
    wanted = [c.name + PurePath(c.path).suffix if c.name in taken else c.name for c in clips]
    everyone = [*fixed, *recordings]
    names = distinct([*(entry.clip.name for entry, _ in fixed), *wanted])
    return [
        Stored(entry if name == entry.clip.name else entry.with_clip(name=name), slot)
        for (entry, slot), name in zip(everyone, names, strict=True)
    ]


def _contents(entry: Entry) -> tuple[object, ...]:
    """What decides a recording's streams. The only channel of a file is the same as its mix."""
    clip = entry.clip
    return entry.digest, clip.start, clip.end, None if entry.mono else clip.channel


def _is_same(file: Entry, before: Entry) -> bool:
    if not before.digest and file.stamp == before.stamp:  # As format 1 has it from the workflow.
        before = replace(before, digest=file.digest)
    before = replace(before, mono=file.mono)
    return bool(file.digest) and _contents(file) == _contents(before)


def _with_streams_of(file: Entry, source: Stored) -> Stored:
    known = source.entry
    file = file.with_clip(speaker=known.clip.speaker) if known.clip.speaker else file
    return Stored(replace(file, duration=known.duration, learned=known.learned), source.slot)
