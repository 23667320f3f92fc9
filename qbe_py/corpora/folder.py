"""The project's own layout: audio/, queries.tsv, words.ctm and, for training, phones.ctm."""

import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import polars as pl
from msgspec.structs import replace

from qbe_py.annotations import labels
from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.discover import find_recordings
from qbe_py.corpora.examples import SYNONYMS, Labelled, merge
from qbe_py.corpora.labelling import read_labelling
from qbe_py.corpora.layouts import Folder
from qbe_py.corpora.manifest import Manifest
from qbe_py.corpora.names import Names
from qbe_py.corpora.queries import read_terms
from qbe_py.corpora.reference import Reference
from qbe_py.corpora.split import Split, child, markers, whole_excerpts
from qbe_py.errors import InputError
from qbe_py.tables import read_table

_USUAL = {
    "audio": ("audio",),
    "queries": ("queries.tsv", "queries.csv", "queries.txt", "queries"),
    "words": ("words.ctm", "words.rttm", "words"),
    "phones": ("phones.ctm", "phones"),
    "speakers": ("speakers.tsv", "speakers.csv"),
}


class _Parts(NamedTuple):
    recordings: list[Clip]
    names: Names
    examples: list[Labelled]
    queries: Path | None
    words: Path | None
    phones: Path | None
    speakers: Path | None
    markers: list[Path]


def read(corpus: Folder, root: Path, split: str) -> Split:
    parts = _locate(corpus, root, split)
    words, phones = labels.LABELS.to_frame(), None
    if parts.words:
        words = _labels(parts.words, corpus.word_tier, parts, corpus.channel)
    if parts.phones:
        phones = _labels(parts.phones, corpus.phone_tier or "phones", parts, corpus.channel)
    if corpus.merge_examples:
        queries = merge(parts.examples, labels.fold)
        terms = {query.name: query.name for query in queries}
    else:
        examples = [(row.text, row.clip) for row in parts.examples if row.clip]
        queries = [Query(clip.name, (clip,)) for _, clip in examples]
        terms = {clip.name: term for term, clip in examples}
        for name, count in Counter(query.name for query in queries).most_common(1):
            if count > 1:
                raise InputError(f"{parts.queries}: {count} rows are the query '{name}'")
    manifest = Manifest(tuple(_with_speakers(corpus, parts)), tuple(queries))
    # With no queries nothing is scored, and an unreadable recording need not stop the rest.
    excerpts = whole_excerpts(parts.recordings if queries else ())
    return Split(manifest, Reference(words, terms, excerpts, synthetic=bool(parts.markers)), phones)


def _locate(corpus: Folder, root: Path, split: str) -> _Parts:
    folder = _split_folder(root, split)
    found: dict[str, Path | None] = {}
    for key, usual in _USUAL.items():
        given = getattr(corpus, key)
        found[key] = place = folder / given if given else child(folder, *usual)
        if place and not place.exists():
            raise InputError(f"{place}: no such file or folder, which the corpus's `{key}` names")
    audio, queries = found["audio"] or folder, found["queries"]
    spoken = queries if queries and queries.is_dir() else child(folder, "queries")
    recordings = [
        clip
        for clip in find_recordings(audio, corpus.channel)
        if not (spoken and clip.path.startswith(f"{spoken}/"))
    ]
    names = Names(recordings)
    examples = []
    if queries and queries.is_dir():
        clips = find_recordings(queries)
        examples = [Labelled(clip.name.split("/")[0], clip, clip.path) for clip in clips]
    elif queries:
        examples = _examples(queries, names, corpus.channel)
    whole = {row.clip.path for row in examples if row.clip and row.clip.end is None}
    if audio == folder:
        # Without a folder of their own, examples lie loose among the recordings.
        recordings = [clip for clip in recordings if clip.path not in whole]
    for path in sorted(whole & {clip.path for clip in recordings}):
        raise InputError(
            f"{queries}: the query {path} is a whole recording. Give its start and end."
        )
    if not recordings:
        raise InputError(f"{audio}: holds no recordings to search, only queries")
    words = found["words"] or _loose_words(audio) or _loose_words(folder)
    if examples and not words:
        raise InputError(
            f"{folder}: has queries and no reference. Add words.ctm or words.rttm, or a TextGrid "
            "or EAF beside each recording, or set the corpus's `words`."
        )
    phones = found["phones"] or (words if corpus.phone_tier else None)
    return _Parts(
        recordings,
        Names(recordings),
        examples,
        queries,
        words,
        phones,
        found["speakers"],
        markers(folder, root),
    )


def _examples(path: Path, names: Names, channel: int | None) -> list[Labelled]:
    """The spoken examples of a corpus's queries. A benchmark takes no marks, and skips no row."""
    rows = read_terms(path, names, None, channel)
    for row in rows:
        if row.clip is None:
            raise InputError(f"{row.where}: no value for 'file', and none in a folder `queries`")
    return [row._replace(mark="") for row in rows if row.mark != "wrong"]


def _loose_words(folder: Path) -> Path | None:
    """A folder's one CTM or RTTM of any name, or the folder if it has other label files."""
    files = [file for file in labels.find_label_files(folder) if file.stem.lower() != "phones"]
    if len(files) == 1 and files[0].suffix.lower() in labels.MARKED:
        return files[0]
    return folder if files else None


def _split_folder(root: Path, split: str) -> Path:
    if not root.is_dir():
        raise InputError(
            f"{root}: no such folder. Put the corpus there, as {split}/ with audio/, queries.tsv "
            "and words.ctm, or point at it with `--config data=DIR` or the corpus's `root`. "
            "`qbe prepare` makes such a folder from a download of Mboshi or LibriSpeech: "
            "see docs/corpora.md."
        )
    if folder := child(root, split):
        return folder
    if child(root, "train", "dev", "eval"):
        raise InputError(f"{root}: has no folder for the split '{split}'")
    # Were it dev as well, thresholds would be fitted to the labels that they are scored on.
    if split != "eval":
        raise InputError(
            f"{root}: has no folder '{split}'. Without split folders the whole corpus is `eval`: "
            "set `dev: null` and `train: eval` in the experiment."
        )
    return root


def _labels(path: Path, tier: str | None, parts: _Parts, channel: int | None) -> pl.DataFrame:
    """Labels under the recordings' own names, on the channel that is searched."""
    table, grids = read_labelling(path, tier, parts.names)
    if channel and table["channel"].n_unique() > 1:
        table = table.filter(pl.col("channel") == channel)
    found = {name: parts.names.find(name, path) for name in grids or table["recording"].unique()}
    known = {name: clip.name for name, clip in found.items() if clip}
    bare = sorted({clip.name for clip in parts.recordings} - set(known.values()))
    strays = sorted(found.keys() - known.keys())
    if bare and (strays or grids or not known):
        stray = f", and it labels '{strays[0]}', which is not a recording" if strays else ""
        raise InputError(
            f"{path}: nothing labels the recording '{bare[0]}' ({len(bare)} in all){stray}. "
            "Labels must carry their recording's name, and unlabelled audio cannot be scored."
        )
    return table.with_columns(
        pl.col("recording").replace_strict(known, default=None),
        channel=pl.lit(channel or 1, pl.Int64),
    ).drop_nulls("recording")


def _with_speakers(corpus: Folder, parts: _Parts) -> list[Clip]:
    speakers = {}
    if corpus.speaker_pattern:
        for clip in parts.recordings:
            match = re.search(corpus.speaker_pattern, clip.name)
            if not match:
                raise InputError(
                    f"{clip.path}: speaker_pattern '{corpus.speaker_pattern}' is not in its name"
                )
            speakers[clip.name] = match[match.lastindex or 0]
    if parts.speakers:
        synonyms = {"recording": ("file", *SYNONYMS["file"]), "speaker": ("speaker id", "talker")}
        table = read_table(parts.speakers, ["recording", "speaker"], synonyms=synonyms)
        for name, speaker, line in table.iter_rows():
            if named := parts.names.find(name, f"{parts.speakers}, line {line}"):
                speakers[named.name] = speaker
        if not speakers:
            raise InputError(f"{parts.speakers}: names none of the recordings")
    return [replace(clip, speaker=speakers.get(clip.name, "")) for clip in parts.recordings]
