"""MediaEval's QUESST 2014, as it is distributed."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from qbe_py.annotations.nist import read_terms, recording_name
from qbe_py.corpora.layouts import Quesst14
from qbe_py.corpora.manifest import Manifest
from qbe_py.corpora.mediaeval import distributed, only
from qbe_py.corpora.split import Split, descend
from qbe_py.errors import InputError
from qbe_py.tables import read_text


def read(corpus: Quesst14, root: Path, split: str) -> Split:
    truth = _truth(root, split)
    manifest, reference, _ = distributed(root, truth, split).read()
    if corpus.languages:
        recordings, queries = (_in(corpus.languages, key) for key in _language_keys(truth, split))
        manifest = Manifest(
            tuple(clip for clip in manifest.recordings if clip.name in recordings),
            tuple(query for query in manifest.queries if query.name in queries),
        )
        searched = pl.col("recording").is_in(recordings)
        reference = replace(
            reference,
            words=reference.words.filter(searched),
            excerpts=reference.excerpts.filter(searched),
            terms={query.name: reference.terms[query.name] for query in manifest.queries},
        )
    kinds = {
        kind: names
        for kind, path in _type_lists(truth).items()
        if (names := [name for name in read_terms(path) if name in reference.terms])
    }
    return Split(manifest, replace(reference, kinds=kinds))


def _truth(root: Path, split: str) -> Path:
    if truth := descend(root, f"groundtruth_quesst14_{split}"):
        return truth
    raise InputError(
        f"{root}: has no folder scoring/groundtruth_quesst14_{split}. Obtain quesst14Database.tgz "
        "from Brno University of Technology (speech.fit.vutbr.cz) and unpack it there."
    )


def _type_lists(truth: Path) -> dict[str, Path]:
    """The term list of each query type, T1 to T3."""
    folders = sorted(truth.parent.glob(f"{truth.name}_T[0-9]"))
    return {folder.name[-2:]: only(folder, "terms") for folder in folders}


def _language_keys(truth: Path, split: str) -> list[Path]:
    keys = [truth.parent / f"language_key_{part}.lst" for part in ("utterances", split)]
    for key in keys:
        if not key.is_file():
            raise InputError(f"{key}: missing, and the corpus's `languages` needs it")
    return keys


def _in(languages: tuple[str, ...], key: Path) -> set[str]:
    """The names of the files that a list of `path language` lines gives one of these languages."""
    spoken: dict[str, set[str]] = {}
    for number, line in enumerate(read_text(key).split("\n"), 1):
        match line.rsplit(maxsplit=1):
            case [file, language]:
                spoken.setdefault(language.lower(), set()).add(recording_name(file))
            case [_]:
                raise InputError(f"{key}, line {number}: a line is: path language")
    for language in languages:
        if language.lower() not in spoken:
            raise InputError(f"{key}: nothing is in '{language}'. There are: {', '.join(spoken)}")
    return {name for language in languages for name in spoken[language.lower()]}
