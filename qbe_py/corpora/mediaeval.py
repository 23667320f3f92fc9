"""MediaEval's Spoken Web Search: an ECF, a term list, an RTTM, recordings and spoken queries.

Audio is found by what the ECF and the term list name, so folders may be arranged in any way.
"""

import re
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import polars as pl
from msgspec.structs import asdict, replace

from qbe_py.annotations.marks import read_rttm
from qbe_py.annotations.nist import keeps_case, read_ecf, read_terms
from qbe_py.audio.clip import Clip, Query
from qbe_py.audio.decode import probe
from qbe_py.audio.discover import find_recordings
from qbe_py.corpora.layouts import Mediaeval, Places
from qbe_py.corpora.manifest import Manifest
from qbe_py.corpora.names import Names
from qbe_py.corpora.reference import Reference
from qbe_py.corpora.split import Split, child, descend, files_ending, markers
from qbe_py.errors import InputError

_ENDINGS = {"ecf": (".ecf.xml",), "terms": (".tlist.xml", ".kwlist.xml"), "rttm": (".rttm",)}
_ROUNDING = 0.01
"""Seconds. An excerpt that ends this near the end of its file runs to the end."""


class Benchmark(NamedTuple):
    """One split's parts, wherever its layout keeps them."""

    ecf: Path
    terms: Path
    rttm: Path
    audio: Path
    queries: Path
    markers: list[Path]
    all_examples: bool = False

    def read(self) -> Split:
        excerpts, terms = read_ecf(self.ecf).unique(maintain_order=True), read_terms(self.terms)
        files = self._recordings(excerpts)
        clips = tuple(
            self._excerpt(files[name], channel, start, end)
            for name, channel, start, end, *_ in excerpts.iter_rows()
        )
        words = read_rttm(self.rttm)
        searched = words.filter(pl.col("recording").is_in(list(files)))
        if searched.is_empty():
            raise InputError(f"{self.rttm}: labels none of the recordings in {self.ecf}")
        reference = Reference(
            searched,
            terms,
            excerpts.drop("file"),
            synthetic=bool(self.markers),
            keep_case=keeps_case(self.terms),
        )
        return Split(Manifest(clips, self._queries(terms, files)), reference)

    def _recordings(self, excerpts: pl.DataFrame) -> dict[str, Clip]:
        names, files = Names(find_recordings(self.audio)), dict[str, Clip]()
        for name, file in excerpts.select("recording", "file").iter_rows():
            clip = names.find(file, self.ecf) or names.find(name, self.ecf)
            if not clip:
                raise InputError(f"{self.ecf}: names '{file}', which is not under {self.audio}")
            if files.setdefault(name, replace(clip, name=name)).path != clip.path:
                raise InputError(f"{self.ecf}: two files are both the recording '{name}'")
        return files

    def _queries(self, terms: dict[str, str], recordings: dict[str, Clip]) -> tuple[Query, ...]:
        searched = {clip.path for clip in recordings.values()}
        clips = [clip for clip in find_recordings(self.queries) if clip.path not in searched]
        names, further = Names(clips), defaultdict[str, list[Clip]](list)
        for clip in clips:
            stem = Path(clip.path).stem
            if stem not in terms and (numbered := re.fullmatch(r"(.+)_\d+", stem)):
                further[numbered[1]].append(clip)
        queries = []
        for name in terms:
            first = names.find(name, self.terms)
            examples = [first, *further[name]] if first else further[name]
            if not examples:
                raise InputError(f"{self.terms}: no audio is named '{name}' under {self.queries}")
            queries.append(Query(name, tuple(examples if self.all_examples else examples[:1])))
        return tuple(queries)

    def _excerpt(self, clip: Clip, channel: int, start: float, end: float) -> Clip:
        info = probe(Path(clip.path))
        if channel > info.channels or start >= info.duration:
            raise InputError(
                f"{self.ecf}: {clip.path} has no channel {channel} at {start:g} s. "
                f"It has {info.channels} channel(s) and lasts {info.duration:g} s."
            )
        stop = end if end < info.duration - _ROUNDING else None
        return replace(clip, start=start, end=stop, channel=channel or None)


def read(corpus: Mediaeval, root: Path, split: str) -> Split:
    return _locate(corpus, root, split).read()


def distributed(root: Path, truth: Path, split: str) -> Benchmark:
    """The arrangement since 2013: Audio/, SPLIT_queries/, and the lists in the folder `truth`."""
    folders = []
    for name in ("Audio", f"{split}_queries"):
        if not (folder := descend(root, name)):
            raise InputError(f"{root}: has no folder {name}. Unpack the whole database there.")
        folders.append(folder)
    ecf, terms, rttm = (only(truth, part) for part in _ENDINGS)
    return Benchmark(ecf, terms, rttm, folders[0], folders[1], markers(root))


def only(folder: Path, part: str) -> Path:
    """The one `ecf`, `terms` or `rttm` file under a folder."""
    found = files_ending(folder, *_ENDINGS[part])
    if len(found) != 1:
        listed = ", ".join(str(file.relative_to(folder)) for file in found) or "none"
        raise InputError(
            f"{folder}: must hold one *{_ENDINGS[part][0]}, and has {listed}. The layout "
            f"`mediaeval` can name the file to use, as `splits: {{SPLIT: {{{part}: FILE}}}}`."
        )
    return found[0]


def _locate(corpus: Mediaeval, root: Path, split: str) -> Benchmark:
    folder = child(root, split) or root / split
    places = {}
    for part, given in asdict(corpus.splits.get(split, Places())).items():
        if given:
            places[part] = root / Path(given).expanduser()
            if not places[part].exists():
                raise InputError(f"{places[part]}: missing, and `splits.{split}.{part}` names it")
        elif folder.is_dir():
            places[part] = only(folder, part) if part in _ENDINGS else folder
        else:
            raise InputError(
                f"{folder}: no such folder. Obtain the Spoken Web Search data from the organisers "
                "of MediaEval (multimediaeval.org), and put there, at any depth: the split's "
                "*.ecf.xml, *.tlist.xml and *.rttm, the recordings that the ECF names, and a query "
                "file named after each term id. To keep them elsewhere, use `--config data=DIR`, "
                "or the corpus's `root` or `splits`: see docs/corpora.md."
            )
    return Benchmark(**places, markers=markers(folder, root), all_examples=False)
