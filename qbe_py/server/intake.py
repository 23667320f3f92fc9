"""Routes that add terms: typed, selected in a recording, spoken, or in files."""

from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path
from typing import Any, Literal

import flask
import msgspec
from msgspec.structs import replace

from qbe_py.annotations.labels import TIERED
from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.discover import discover
from qbe_py.corpora.queries import TABLES, parse_queries
from qbe_py.errors import InputError
from qbe_py.faults import OnFault
from qbe_py.server.importing import Importer
from qbe_py.server.messages import taking_notes
from qbe_py.server.project import Seconds, body, fields, project
from qbe_py.server.reading import pronunciation
from qbe_py.server.uploads import uploaded

routes = flask.Blueprint("intake", __name__)


class Typed(msgspec.Struct):
    word: str


class Selection(msgspec.Struct):
    recording: str
    start: Seconds
    end: Seconds
    name: str = ""
    spelled: bool = False


class Files(msgspec.Struct):
    kind: Literal["spoken", "word", "wordlist"] = "word"
    name: str = ""
    """The term of which all the sounds are examples."""
    words: str = ""
    """Those of a wordlist, one a line."""
    tier: str = ""
    spelled: bool = False


@routes.post("/terms")
def add_typed() -> dict[str, Any]:
    marks, word = project().marks, body(Typed).word
    pronunciation(word, marks.settings())
    return {"terms": [marks.terms.add(word, word)]}


@routes.post("/selections")
def add_selection() -> dict[str, Any]:
    """Adds a stretch of a recording as an example. It is a confirmed hit of its term too."""
    asked = body(Selection)
    edition = project().library.current()
    clip = replace(edition.readable(asked.recording), start=asked.start, end=asked.end)
    if not asked.start < min(asked.end, edition.duration(clip.name)):
        raise InputError("Select a stretch of the recording first")
    query = _named([clip], asked.name, asked.spelled)
    return {"terms": Importer(None).add([replace(query, right=(clip,))])}


@routes.post("/files")
def add_files() -> dict[str, Any]:
    asked = fields(Files)
    with uploaded() as folder, taking_notes() as notes:
        files = sorted(folder.iterdir())
        if not files:
            raise InputError("Choose a file first")
        terms = Importer(notes.fault, folder).add(_queries(files, asked, notes.fault))
    if not terms:
        raise InputError("\n".join(notes.lines()[:5]) or "The files hold no term")
    return {"terms": terms, "faults": notes.lines()}


def _queries(files: Sequence[Path], asked: Files, on_fault: OnFault) -> list[Query]:
    lists = [file for file in files if file.suffix.lower() in (*TABLES, *TIERED)]
    if lists:
        listed = _listed(lists, asked, on_fault)
        used = {clip.path for q in listed for clip in (*q.examples, *q.right, *q.wrong)}
        others = [file for file in files if file not in lists and str(file) not in used]
        return [*listed, *_own_terms(others, on_fault)]
    if asked.kind == "wordlist":
        return _wordlist(files[0], asked)
    if asked.kind == "spoken" or asked.name.strip():
        clips = [query.examples[0] for query in _own_terms(files, on_fault)]
        return [_named(clips, asked.name, asked.spelled)] if clips else []
    return _own_terms(files, on_fault)


def _listed(files: Sequence[Path], asked: Files, on_fault: OnFault) -> list[Query]:
    index = project().library.current().index
    # Uploads lose their folders, so they are found as moved recordings are: by name.
    sounds = {clip.name: clip for clip in discover(files[0].parent).clips}
    return parse_queries(
        [str(file) for file in files],
        asked.tier.strip() or None,
        index.channel,
        {**sounds, **index.recordings},
        spelled=_spelled(asked.spelled),
        on_fault=on_fault,
    )


def _own_terms(files: Iterable[Path], on_fault: OnFault) -> list[Query]:
    """A term for each sound file, named as the file is."""
    specs = [str(file) for file in files]
    return parse_queries(specs, on_fault=on_fault) if specs else []


def _wordlist(file: Path, asked: Files) -> list[Query]:
    from qbe_py.wordlists.splitting import split_wordlist
    from qbe_py.wordlists.words import read_words

    listed = file.with_name("the words")
    listed.write_text(asked.words, "utf-8")
    words = read_words(listed) if asked.words.strip() else None
    queries = split_wordlist(Clip(file.stem, str(file)), words)
    if words and _spelled(asked.spelled):
        return [replace(query, spelling=query.name) for query in queries]
    return queries


def _named(clips: Sequence[Clip], name: str, spelled: bool) -> Query:
    """A query of the clips. With no name it gets the first free one of `word 1`, `word 2`..."""
    if name.strip():
        return Query(name, tuple(clips), name if _spelled(spelled) else "")
    taken = {term.name for term in project().marks.terms.all()}
    return Query(next(f"word {n}" for n in count(1) if f"word {n}" not in taken), tuple(clips))


def _spelled(asked: bool) -> bool:
    return asked and bool(project().marks.settings().language)
