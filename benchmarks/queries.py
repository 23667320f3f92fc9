"""python -m benchmarks.queries SPLIT INDEX LANGUAGE PART...: what each kind of query finds.

SPLIT is a split's folder, and INDEX the index of its `audio`. All goes through the Python API.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import soundfile
import soxr

import qbe_py as qbe
from benchmarks import takes
from qbe_py.audio.decode import probe, read
from qbe_py.corpora.layouts import parse_corpus
from qbe_py.corpora.split import Split

TRANSCRIBED_SECONDS = 600
NEAR_SECONDS = 0.1

Row = tuple[str, float]


class Trial:
    def __init__(self, args: argparse.Namespace, scratch: Path) -> None:
        self.args, self.scratch = args, scratch
        self.split, self.index = _read(args.split), qbe.Index(args.index)
        self.terms = self.split.reference.terms
        self.spoken = list(self.split.manifest.queries)

    def map(self, queries: object, **options: object) -> float:
        """The mean average precision of the recordings, each ranked by its best hit."""
        hits = self.index.search(queries, top="all", threads=self.args.threads, **options).table
        best = (
            hits.group_by("query", "recording").agg(pl.max("score")).sort("score", descending=True)
        )
        words, precisions = self.split.reference.words, []
        for (query,), ranked in best.group_by("query", maintain_order=True):
            holding = set(words.filter(label=self.terms.get(query, query))["recording"])
            ranks = 1 + np.flatnonzero(ranked["recording"].is_in(holding))
            precisions.append((np.arange(1, len(ranks) + 1) / ranks).sum() / len(holding))
        return float(np.sum(precisions) / len(self.terms))

    def words(self) -> dict[str, np.ndarray]:
        return {q.name: soxr.resample(*read(q.examples[0]), takes.RATE) for q in self.spoken}

    def recorded(self) -> Iterator[Row]:
        words = self.words()
        for form, take in {"bare": lambda word, rng: word, **takes.TAKES}.items():
            rng = np.random.default_rng(0)
            yield form, self.map({k: qbe.Audio(take(v, rng), takes.RATE) for k, v in words.items()})

    def wordlist(self) -> Iterator[Row]:
        """The queries, each said once, twice or three times, all in one file."""
        words, rng = self.words(), np.random.default_rng(0)
        said = [takes.repeated(word, rng, rng.integers(1, 4)) for word in words.values()]
        soundfile.write(path := self.scratch / "wordlist.wav", np.concatenate(said) / 2, takes.RATE)
        yield "entries found, for each", len({take.word for take in qbe.split(path)}) / len(words)
        yield "wordlist", self.map(path, words=list(words))

    def typed(self, **options: object) -> Iterator[Row]:
        options |= {"language": self.args.language}
        typed = [qbe.Query(q.name, (), self.terms[q.name]) for q in self.spoken]
        both = [qbe.Query(q.name, q.examples, self.terms[q.name]) for q in self.spoken]
        yield "typed", self.map(typed, **options)
        yield "typed and spoken", self.map(both, **options)

    def spelled(self) -> Iterator[Row]:
        yield "spoken", self.map(self.spoken)
        yield from self.typed()

    def transcripts(self) -> Iterator[Row]:
        table, _ = self.sentences(_read(self.args.sentences), without=set(self.terms.values()))
        yield from ((f"{name}, learned", value) for name, value in self.typed(transcripts=table))

    def alignment(self) -> Iterator[Row]:
        """The words of sentences that are left out count as misses."""
        table, truth = self.sentences(self.split, without=set())
        options = {"system": self.index.system, "threads": self.args.threads}
        found = pl.DataFrame(qbe.align(table, self.args.language, **options).words)
        near = 0
        for (file,), words in found.group_by("file"):
            errors = words["start", "end"] - truth.filter(recording=Path(file).stem)["start", "end"]
            near += (np.abs(errors.to_numpy()) <= NEAR_SECONDS + 1e-6).sum()
        yield "words aligned", len(found) / len(truth)
        yield "edges near", near / (2 * len(truth))

    def sentences(self, split: Split, without: set[str]) -> tuple[Path, pl.DataFrame]:
        """A table of random sentences that hold none of these words, and their words' times."""
        words, rows, seconds = split.reference.words.sort("recording", "start"), [], 0.0
        for number in np.random.default_rng(0).permutation(len(split.manifest.recordings)):
            clip = split.manifest.recordings[number]
            own = words.filter(recording=clip.name)["label"].to_list()
            if own and without.isdisjoint(own) and seconds < TRANSCRIBED_SECONDS:
                rows.append({"file": str(Path(clip.path).absolute()), "text": " ".join(own)})
                seconds += probe(Path(clip.path)).duration
        pl.DataFrame(rows).write_csv(table := self.scratch / "sentences.tsv", separator="\t")
        chosen = [Path(row["file"]).stem for row in rows]
        return table, words.filter(pl.col("recording").is_in(chosen))


def _read(folder: Path) -> Split:
    return parse_corpus({}).read(folder.parent, folder.name)


def main() -> None:
    parts = "recorded", "wordlist", "spelled", "transcripts", "alignment"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("index", type=Path)
    parser.add_argument("language")
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--sentences", type=Path, help="for `transcripts`: another split's folder")
    parser.add_argument("--threads", type=int)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        trial = Trial(args, Path(scratch))
        for part in args.parts:
            for name, value in getattr(trial, part)():
                print(f"{name}\t{value:.3f}", flush=True)


if __name__ == "__main__":
    main()
