"""The hits of a marks file: those of each term's last search, and every one that was marked."""

import os
from collections.abc import Iterable

from qbe_py.corpora.examples import Mark
from qbe_py.errors import InputError
from qbe_py.marks.database import Database
from qbe_py.marks.records import Hit, Place, Recording

SAME_PLACE = 0.5
"""Two searches seldom agree on a word's edges. Stretches that overlap by more are one hit."""

_SELECT = """
SELECT term, digest, start, end, channel, mark, score, probability, log_odds, copies
FROM hits JOIN terms ON term = terms.id WHERE NOT deleted AND {} ORDER BY hits.id
"""


class Hits:
    def __init__(self, database: Database) -> None:
        self._db = database

    def of_term(self, term: int) -> list[Hit]:
        """Those kept from earlier searches, and then the last search's, best first."""
        return self._select("term = ?", term)

    def confirmed(self) -> list[Hit]:
        return self._select("mark = 'right'")

    def in_recording(self, digest: str) -> list[Hit]:
        return self._select("digest = ?", digest)

    def judged(self, but_terms: Iterable[int]) -> list[tuple[float, bool]]:
        """The log-odds of each marked hit of the other terms, and whether it was right."""
        skipped = set(but_terms)
        rows = self._db.run(
            "SELECT term, log_odds, mark = 'right' FROM hits JOIN terms ON term = terms.id "
            "WHERE mark != '' AND log_odds IS NOT NULL AND NOT deleted"
        )
        return [(odds, bool(right)) for term, odds, right in rows if term not in skipped]

    def mark(self, term: int, place: Place, mark: Mark) -> None:
        """Marks the hit at this place. One that another search has dropped is put back."""
        with self._db.transaction():
            if self._db.run(
                "UPDATE hits SET mark = ?1 WHERE id = ?2 AND mark != ?1 RETURNING id",
                mark,
                self._exactly_at(term, place),
            ):
                self._db.run("UPDATE terms SET changes = changes + 1 WHERE id = ?", term)

    def move(self, term: int, place: Place, start: float, end: float) -> None:
        """Gives the hit at this place new edges, which later searches keep."""
        with self._db.transaction():
            self._db.run(
                "UPDATE hits SET start = ?, end = ?, moved = 1 WHERE id = ?",
                *(start, end, self._exactly_at(term, place)),
            )

    def replace_unmarked(self, term: int, found: Iterable[Hit]) -> None:
        """Stores a search's hits, less those at a place that the user has marked or moved."""
        with self._db.transaction():
            self._db.run("DELETE FROM hits WHERE term = ? AND mark = '' AND NOT moved", term)
            for hit in found:
                if not self._near(term, hit.place):
                    self._insert(hit)
            self._db.run("UPDATE terms SET searched = 1, changes = 0 WHERE id = ?", term)

    def remember(self, recording: Recording) -> None:
        """Notes where a recording is now. Its hits and examples need this first."""
        self._db.run(
            "INSERT OR REPLACE INTO recordings VALUES (?, ?, ?, ?, ?)",
            *recording._replace(path=os.fsencode(recording.path)),  # type: ignore[arg-type]
        )

    def recording(self, digest: str) -> Recording:
        if not (rows := self._db.run("SELECT * FROM recordings WHERE digest = ?", digest)):
            raise InputError(f"{self._db.path}: does not know this recording. Reload the page")
        _, name, path, size, modified_ns = rows[0]
        return Recording(digest, name, os.fsdecode(path), size, modified_ns)

    def _exactly_at(self, term: int, place: Place) -> int:
        """The id of the hit at this place, which is made if need be.

        A hit that the user has not moved takes these edges, since they are what she heard.
        """
        if not (hit := self._near(term, place)):
            return self._insert(Hit(term, place))
        self._db.run(
            "UPDATE hits SET start = ?, end = ? WHERE id = ? AND NOT moved",
            *(place.start, place.end, hit),
        )
        return hit

    def _near(self, term: int, place: Place) -> int | None:
        """The id of the term's hit that is the same occurrence as `place`.

        Two channels may hold two speakers, so they differ, but their mix is the same as each.
        """
        rows = self._db.run(
            "SELECT id, start, end FROM hits WHERE term = ? AND digest = ? "
            "AND start < ? AND end > ? AND coalesce(channel = ?, TRUE) "
            "ORDER BY abs(start - ?4) + abs(end - ?3)",
            *(term, place.digest, place.end, place.start, place.channel),
        )
        for hit, start, end in rows:
            if place.overlap(Place(place.digest, start, end)) > SAME_PLACE:
                return hit
        return None

    def _insert(self, hit: Hit) -> int:
        return self._db.value(
            "INSERT INTO hits (term, digest, start, end, channel, score, probability, log_odds, "
            "copies) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
            *(hit.term, *hit.place, hit.score, hit.probability, hit.log_odds, hit.copies),
        )

    def _select(self, condition: str, *values: object) -> list[Hit]:
        rows = self._db.run(_SELECT.format(condition), *values)
        return [
            Hit(term, Place(digest, start, end, channel), *rest)
            for term, digest, start, end, channel, *rest in rows
        ]
