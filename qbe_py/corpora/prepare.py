"""Publishers' downloads of Mboshi and LibriSpeech, turned into benchmarks in the folder layout.

Queries are cut from recordings that are then not searched, so no query can find itself.
"""

import random
import shutil
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from qbe_py.annotations.textgrid import read_textgrid
from qbe_py.annotations.tiers import Interval, choose
from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import read
from qbe_py.audio.discover import find_recordings
from qbe_py.corpora.split import descend, files_ending
from qbe_py.corpora.writer import write_audio, write_ctm, write_pairs
from qbe_py.errors import InputError
from qbe_py.tables import read_text

LEAST_OCCURRENCES = 3
LEAST_LETTERS = 5
QUERY_SECONDS = (0.3, 0.9)
LIBRISPEECH_QUERIES = 50
MBOSHI_QUERIES = 90
MBOSHI_RECORDINGS = 1460
MBOSHI_LAG = 0.07
"""Seconds by which the corpus's alignments trail its audio."""


class Utterance(NamedTuple):
    clip: Clip
    words: list[Interval]
    phones: Sequence[Interval] = ()


class Plan(NamedTuple):
    """What one split will hold."""

    archive: list[Utterance]
    queries: dict[str, Clip]
    """An example of each term."""


def plan_mboshi(download: Path) -> dict[str, Plan]:
    """dev and eval. The speaker who says most is only searched; the others also give queries."""
    audio = descend(download, "full_corpus_newsplit")
    alignment = audio.parent / "ZRC_scoring/mboshi/mboshi.wrd" if audio else download
    if not audio or not alignment.is_file():
        raise InputError(
            f"{download}: needs full_corpus_newsplit/ and ZRC_scoring/mboshi/mboshi.wrd, as in a "
            "clone of github.com/besacier/mboshi-french-parallel-corpus"
        )
    words = _mboshi_words(alignment)
    utterances = [
        Utterance(replace(clip, speaker=name.partition("_")[0]), words[name])
        for name, clip in _by_stem(audio).items()
        if words.get(name)
    ]
    if not utterances:
        raise InputError(f"{alignment}: aligns none of the audio in {audio}")
    [(main, _)] = Counter(u.clip.speaker for u in utterances).most_common(1)
    random.Random(0).shuffle(utterances)
    others = [u for u in utterances if u.clip.speaker != main]
    searched = [u for u in utterances if u.clip.speaker == main] + others[1::2]
    # Mixed, so that cutting each split down to its size keeps every speaker's share.
    random.Random(0).shuffle(searched)
    plans = {}
    for half, split in enumerate(("dev", "eval")):
        archive = searched[half::2][:MBOSHI_RECORDINGS]
        plans[split] = Plan(archive, _cut(others[::2][half::2], archive, MBOSHI_QUERIES))
    return plans


def plan_librispeech(download: Path, alignments: Path) -> dict[str, Plan]:
    """train, eval and the source of queries each have their own speakers: 2 in 4, 1 and 1."""
    grids = {file.stem: file for file in files_ending(alignments, ".textgrid")}
    speakers = defaultdict(list)
    for name, clip in _by_stem(download).items():
        if name in grids:
            speaker = name.partition("-")[0]
            speakers[speaker].append(_aligned(replace(clip, speaker=speaker), grids[name]))
    if len(speakers) < 4:
        raise InputError(
            f"{alignments}: has TextGrids for {len(speakers)} of the speakers in {download}, and "
            "four are needed. LibriSpeech comes without times: fetch the alignments of "
            "train-clean-100 from zenodo.org/records/2619474, and give them as --alignments."
        )
    groups = [speakers[speaker] for speaker in sorted(speakers)]
    searched, donors, train = (
        [utterance for group in some for utterance in group]
        for some in (groups[::4], groups[2::4], groups[1::2])
    )
    queries = _cut(donors, searched, LIBRISPEECH_QUERIES)
    return {"train": Plan(train, {}), "eval": Plan(searched, queries)}


def write(plan: Plan, folder: Path) -> None:
    (folder / "audio").mkdir(parents=True)
    for clip, *_ in plan.archive:
        shutil.copyfile(clip.path, folder / "audio" / Path(clip.path).name)
    write_ctm(folder / "words.ctm", {u.clip.name: u.words for u in plan.archive})
    if any(u.phones for u in plan.archive):
        write_ctm(folder / "phones.ctm", {u.clip.name: list(u.phones) for u in plan.archive})
    speakers = {u.clip.name: u.clip.speaker for u in plan.archive}
    write_pairs(folder / "speakers.tsv", ("recording", "speaker"), speakers)
    terms = {f"q{number:03}": term for number, term in enumerate(plan.queries, 1)}
    for name, term in terms.items():
        write_audio(folder / "queries" / f"{name}.flac", *read(plan.queries[term]))
    if terms:
        write_pairs(folder / "queries.tsv", ("query", "term"), terms)


def _cut(donors: Sequence[Utterance], archive: Sequence[Utterance], most: int) -> dict[str, Clip]:
    """A donor's example of each of at most `most` terms that recur in the archive."""
    counts = Counter(word.label for utterance in archive for word in utterance.words)
    tokens = defaultdict(list)
    for utterance in donors:
        for start, end, word in utterance.words:
            if (
                counts[word] >= LEAST_OCCURRENCES
                and len(word) >= LEAST_LETTERS
                and word.isalpha()
                and QUERY_SECONDS[0] <= end - start <= QUERY_SECONDS[1]
            ):
                tokens[word].append(replace(utterance.clip, start=start, end=end))
    if not tokens:
        raise InputError("too little speech to cut queries from. Is the download complete?")
    terms = random.Random(0).sample(sorted(tokens), min(most, len(tokens)))
    # A misaligned word is too short or too long, so take the one of middling length.
    return {
        term: sorted(tokens[term], key=lambda c: (c.end or 0) - c.start)[len(tokens[term]) // 2]
        for term in terms
    }


def _by_stem(folder: Path) -> dict[str, Clip]:
    """Mboshi keeps each file twice, in all/ and in train/ or dev/."""
    clips = (replace(clip, name=Path(clip.path).stem) for clip in find_recordings(folder))
    return {clip.name: clip for clip in sorted(clips, key=lambda clip: clip.name)}


def _mboshi_words(path: Path) -> dict[str, list[Interval]]:
    """Words without their tone marks, from `recording start end word` lines."""
    words = defaultdict(list)
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            name, *times, word = line.split()
            start, end = (max(0.0, float(time) - MBOSHI_LAG) for time in times)
        except ValueError:
            raise InputError(f"{path}, line {number}: not: recording start end word") from None
        if word != "SIL":
            letters = (
                c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c)
            )
            words[name].append(Interval(start, end, "".join(letters)))
    return words


def _aligned(clip: Clip, grid: Path) -> Utterance:
    """From the Montreal Forced Aligner's tiers, with phones as plain ARPAbet and `sil`."""
    tiers = read_textgrid(grid).tiers
    words = [
        word._replace(label=word.label.lower())
        for tier in choose(grid, tiers, "words")
        for word in tier.labelled()
    ]
    # Blank intervals are pauses. `spn` is a word that the aligner could not spell in phones.
    phones = [
        Interval(start, end, "sil" if label in ("", "sp") else label.lower().rstrip("012"))
        for tier in choose(grid, tiers, "phones")
        for start, end, label in tier.intervals
        if label != "spn"
    ]
    return Utterance(clip, words, phones)
