"""The QUERY arguments of `qbe search`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from os.path import isdir
from pathlib import Path

from msgspec.structs import replace

from qbe_py.annotations.elan import linked_media
from qbe_py.annotations.labels import TIERED, fold, read_intervals
from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.discover import AUDIO_SUFFIXES, find_recordings
from qbe_py.corpora.examples import Example, Finder, merge, read_examples, span_name
from qbe_py.corpora.names import Names
from qbe_py.errors import InputError

_TABLES = (".tsv", ".csv", ".txt", ".tab")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")


def parse_queries(
    specs: Sequence[str],
    tier: str | None = None,
    channel: int | None = None,
    archive: Mapping[str, Clip] = {},
) -> list[Query]:
    """Queries with distinct names, from files, folders, spans, tables and annotation tiers.

    A file or span is a query of its own. Rows and intervals make one query a term, after those.
    `archive` holds the searched recordings by name, so that a span can name one of them.
    """
    names = Names(archive.values())
    finder = Finder(Path(), names, channel)
    clips: list[Clip] = []
    examples: list[Example] = []
    for spec in specs:
        path = Path(spec)
        kind = path.suffix.lower()
        if isdir(spec):  # noqa: PTH112 (Path("") would be the working folder)
            clips += [finder.cut(clip, 0.0, None, spec) for clip in find_recordings(path)]
        elif kind in _TABLES:
            examples += read_examples(path, names, channel)
        elif kind in TIERED:
            examples += _tier_examples(path, tier, Finder(path.parent, names, channel))
        elif kind in _WORKBOOKS:
            raise InputError(f"{path}: save the sheet as CSV (UTF-8), and give that file")
        else:
            clips.append(finder.clip(spec, f"query {spec}"))
    terms = merge(examples)
    return [*_own_queries(list(dict.fromkeys(clips)), [query.name for query in terms]), *terms]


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


def _tier_examples(path: Path, tier: str | None, finder: Finder) -> list[Example]:
    intervals = read_intervals(path, tier)
    if not intervals:
        raise InputError(f"{path}: the tier has no labelled intervals")
    media = _media(path, finder)
    return [
        Example(
            label,
            finder.cut(
                replace(media, name=span_name(media, start, end)),
                start,
                end,
                f"{path}, '{label}' at {start:g} s",
            ),
        )
        for start, end, label in intervals
    ]


def _media(path: Path, finder: Finder) -> Clip:
    """The recording that an EAF links to, or else the one named as its link or as the file is."""
    links = linked_media(path) if path.suffix.lower() == ".eaf" else []
    for link in links:
        if link.is_file():
            return find_recordings(link)[0]
    beside = sorted(file for file in path.parent.iterdir() if file.suffix.lower() in AUDIO_SUFFIXES)
    for file in [*links, path]:
        # Beside a video or an MP3, the WAV of the same name is what was annotated.
        same = [audio for audio in beside if fold(audio.stem) == fold(file.stem)]
        if same:
            return find_recordings(min(same, key=lambda audio: audio.suffix.lower() != ".wav"))[0]
        if clip := finder.archive.find(file.stem, path):
            return clip
    raise InputError(
        f"{path}: cannot find its recording. Put audio named '{[*links, path][0].stem}' beside it."
    )
