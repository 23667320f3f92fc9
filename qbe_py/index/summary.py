"""What an update did."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from qbe_py.audio.discover import by_extension
from qbe_py.index.changes import Changes
from qbe_py.index.entries import Entry


@dataclass
class Summary:
    """Counts of recordings."""

    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    faults: list[str] = field(default_factory=list)
    """For each file that could not be indexed, its name and the cause."""
    moved: int = 0
    kept: int = 0
    """Those that keep their streams though their files were not read."""
    passed_over: Counter[str] = field(default_factory=Counter)
    """The files that are not recordings, by extension."""
    rebuilt: bool = False
    """Whether those that were there already were encoded again."""

    def count(self, changes: Changes, indexed: Sequence[Entry]) -> None:
        """Count the files that have now been `indexed`, by what became of the index's own."""
        unchanged = {entry.clip.path for entry, _ in changes.unchanged}
        replaced = {entry.clip.path for entry, _ in changes.replaced}
        moved = {entry.digest for entry, _ in changes.moved_away}
        # Those whose whole folder was copied have the names that they had.
        same_name = {(entry.digest, entry.clip.name) for entry, _ in changes.moved_away}
        for entry in indexed:
            if entry.clip.path in unchanged or (entry.digest, entry.clip.name) in same_name:
                self.unchanged += 1
            elif entry.clip.path in replaced:
                self.changed += 1
            elif entry.digest in moved:
                self.moved += 1
            else:
                self.added += 1
        self.removed = len(changes.removed)

    def __str__(self) -> str:
        counts = {
            "added": self.added,
            "changed": self.changed,
            "moved": self.moved,
            "removed": self.removed,
            "unchanged": self.unchanged,
            "kept unread": self.kept,
            "could not be indexed": len(self.faults),
        }
        text = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
        text += ", all encoded afresh" if self.rebuilt else ""
        return text + (
            f". Passed over: {by_extension(self.passed_over)}" if self.passed_over else ""
        )
