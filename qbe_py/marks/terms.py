"""The terms of a marks file, and their spoken examples. Deleting one only hides it."""

import unicodedata

from qbe_py.errors import InputError
from qbe_py.export.names import one_line
from qbe_py.marks.database import Database
from qbe_py.marks.records import Example, NewExample, Place, Term

LONGEST_NAME = 1000

_WITH_COUNTS = """
SELECT terms.id, name, spelling, searched, changes,
    (SELECT count(*) FROM examples WHERE term = terms.id AND NOT examples.deleted),
    count(*) FILTER (WHERE mark = 'right'),
    count(*) FILTER (WHERE mark = 'wrong'),
    count(*) FILTER (WHERE mark = '')
FROM terms LEFT JOIN hits ON term = terms.id
WHERE NOT deleted {}
GROUP BY terms.id ORDER BY terms.id
"""


class Terms:
    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> list[Term]:
        """In the order in which they were added."""
        return [Term(*row) for row in self._db.run(_WITH_COUNTS.format(""))]

    def get(self, term: int) -> Term:
        if not (rows := self._db.run(_WITH_COUNTS.format("AND terms.id = ?"), term)):
            raise InputError("This term has been deleted, perhaps in another window")
        return Term(*rows[0])

    def add(self, name: str, spelling: str = "") -> int:
        """The id of the term of this name, which is made if there is none."""
        name = _name(name)
        with self._db.transaction():
            term = self._named(name) or self._db.value(
                "INSERT INTO terms (name) VALUES (?) RETURNING id", name
            )
            if spelling:
                self.respell(term, spelling)
        return term

    def rename(self, term: int, name: str) -> None:
        name = _name(name)
        with self._db.transaction():
            self._require_free(name, term)
            self._db.run("UPDATE terms SET name = ? WHERE id = ?", name, term)

    def respell(self, term: int, spelling: str) -> None:
        self._db.run(
            "UPDATE terms SET spelling = ?1, searched = 0 WHERE id = ?2 AND spelling != ?1",
            _tidy(spelling),
            term,
        )

    def note_new_reading(self) -> None:
        """Notes that every spelling is now read otherwise than in its term's last search."""
        self._db.run("UPDATE terms SET changes = changes + 1 WHERE spelling != ''")

    def set_deleted(self, term: int, deleted: bool) -> None:
        with self._db.transaction():
            if not (name := self._db.value("SELECT name FROM terms WHERE id = ?", term)):
                raise InputError(f"{self._db.path}: has no term {term}")
            if not deleted:
                self._require_free(name, term)
            self._db.run("UPDATE terms SET deleted = ? WHERE id = ?", deleted, term)

    def examples(self, term: int) -> list[Example]:
        rows = self._db.run(
            "SELECT id, name, flac IS NOT NULL, digest, start, end, channel FROM examples "
            "WHERE term = ? AND NOT deleted ORDER BY id",
            term,
        )
        return [Example(id, name, Place(*place), stored) for id, name, stored, *place in rows]

    def add_example(self, term: int, example: NewExample) -> None:
        """Adds an example, once. The term then counts as not searched for."""
        with self._db.transaction():
            if self._db.run(
                "INSERT INTO examples (term, name, flac, digest, start, end, channel) "
                "VALUES (?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET deleted = 0 WHERE deleted RETURNING id",
                *(term, _tidy(example.name), example.flac, *example.place),
            ):
                self._db.run("UPDATE terms SET searched = 0 WHERE id = ?", term)

    def set_example_deleted(self, example: int, deleted: bool) -> None:
        with self._db.transaction():
            term = self._db.value(
                "UPDATE examples SET deleted = ? WHERE id = ? RETURNING term", deleted, example
            )
            self._db.run("UPDATE terms SET changes = changes + 1 WHERE id = ?", term)

    def sound(self, example: int) -> bytes:
        """A stored example as a FLAC file."""
        if not (flac := self._db.value("SELECT flac FROM examples WHERE id = ?", example)):
            raise InputError(f"{self._db.path}: holds no sound for example {example}")
        return flac

    def _named(self, name: str) -> int | None:
        return self._db.value("SELECT id FROM terms WHERE name = ? AND NOT deleted", name)

    def _require_free(self, name: str, term: int) -> None:
        if self._named(name) not in (None, term):
            raise InputError(f"There is already a term '{name}'")


def _name(text: str) -> str:
    if not (name := _tidy(text)):
        raise InputError("A term needs a name")
    return name


def _tidy(text: str) -> str:
    """Composed and on one line, so that what looks the same is the same."""
    if len(text) > LONGEST_NAME:
        raise InputError(f"'{text[:20]}…' is longer than {LONGEST_NAME:,} characters")
    return unicodedata.normalize("NFC", " ".join(one_line(text).split()))
