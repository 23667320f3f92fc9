"""The QUERY arguments of `qbe search`."""

import logging
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from os.path import isdir, isfile
from pathlib import Path
from unicodedata import normalize

from qbe_py.annotations.labels import TIERED, fold
from qbe_py.annotations.words import comparable_words, split_words
from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.discover import find_recordings
from qbe_py.corpora.annotated import read_annotated
from qbe_py.corpora.examples import Finder, Labelled, merge
from qbe_py.corpora.names import Names
from qbe_py.errors import InputError
from qbe_py.faults import OnFault, report, reporting

log = logging.getLogger(__name__)

TABLES = (".tsv", ".csv", ".txt", ".tab", ".table")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def parse_queries(
    specs: Sequence[str],
    tier: str | None = None,
    channel: int | None = None,
    archive: Mapping[str, Clip] = {},
    *,
    spelled: bool = False,
    on_fault: OnFault = None,
) -> list[Query]:
    """Queries with distinct names, from files, folders, spans, tables and annotation tiers.

    A file or span is a query of its own. Rows and intervals make one query a term, after those.
    `archive` holds the searched recordings by name, so that a span can name one of them.
    With `spelled` each term is its query's spelling too, as it always is in a row with no file.

    `on_fault` is told of a bad row, interval or file, and the rest go on. An argument that names
    nothing is an error all the same, so that a slip of the keys does not wait for a search.
    """
    names = Names(archive)
    finder = Finder(Path(), [names], channel)
    clips: list[Clip] = []
    rows: list[Labelled] = []
    # With no other argument to go on with, the fault itself is the best message.
    on_bad_argument = on_fault if len(specs) > 1 else None
    for spec in specs:
        path = Path(spec)
        kind = path.suffix.lower()
        if isdir(spec):  # noqa: PTH112 (Path("") would be the working folder)
            for clip in find_recordings(path):
                with reporting(on_fault):
                    clips.append(finder.checked(clip, spec))
        elif kind in (*TABLES, *TIERED):
            with reporting(on_bad_argument if isfile(spec) else None):  # noqa: PTH113
                rows += read_terms(path, names, tier, channel, on_fault)
        elif kind in _WORKBOOKS:
            raise InputError(f"{path}: save the sheet as CSV (UTF-8), and give that file")
        else:
            clip = finder.named(spec, f"query {spec}")
            with reporting(on_bad_argument):
                clips.append(finder.checked(clip, f"query {spec}"))
    terms = merge(rows, spelled=spelled)
    _mention_lookalikes([query.name for query in terms])
    return [*_own_queries(list(dict.fromkeys(clips)), [query.name for query in terms]), *terms]


def read_terms(
    path: Path, archive: Names, tier: str | None, channel: int | None, on_fault: OnFault = None
) -> list[Labelled]:
    """The rows of a query table or the intervals of a tier, each with its term."""
    faults: list[InputError] = []
    rows = read_annotated(path, archive, tier, channel, faults.append)
    if not rows and not faults:
        raise InputError(f"{path}: lists no queries: it has no rows or labelled intervals")
    faults += [InputError(f"{row.where}: no value for 'term'") for row in rows if not row.text]
    for fault in faults:
        report(fault, on_fault)
    return [row._replace(text=_term(row.text)) if row.tier else row for row in rows if row.text]


def _term(label: str) -> str:
    """A label without the punctuation of its sentence. A final colon may mark a long vowel."""
    words = split_words(label)
    return " ".join(words) if words and not label.endswith(":") else label


def _mention_lookalikes(terms: Sequence[str]) -> None:
    """Letter case and punctuation tell words apart in some orthographies, and are slips in most."""
    alike = defaultdict(list)
    for term in terms:
        alike[tuple(comparable_words(fold(normalize("NFKC", term))))].append(term)
    if groups := [group for group in alike.values() if len(group) > 1]:
        more = f", as are {len(groups) - 1:,} more such" if len(groups) > 1 else ""
        first, second, *_ = groups[0]
        log.warning(f"'{first}' and '{second}' are searched as two terms{more}")


def _own_queries(clips: Sequence[Clip], terms: Sequence[str]) -> list[Query]:
    """A query a clip. Where names clash, the files' folders join them: `anna/dog`, `ben/dog`."""
    counts = Counter([*terms, *(clip.name for clip in clips)])
    queries: dict[str, Query] = {}
    for clip in clips:
        name = clip.name
        if counts[name] > 1:
            name = f"{Path(clip.path).parents[name.count('/')].name}/{name}"
        if name in queries or name in terms:
            other = queries[name].examples[0].path if name in queries else "a term"
            raise InputError(
                f"{clip.path} and {other} would both be the query '{clip.name}'. Rename one, or "
                "list them in a table, as two terms or as examples of one."
            )
        queries[name] = Query(name, (clip,))
    return list(queries.values())
