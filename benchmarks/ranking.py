"""python -m benchmarks.ranking [--data DIR]: ranking, decisions, marks and copies.

It writes results/ranking.tsv. Run tools.rescorer first, with the same work folder: it leaves the
rescorers that have not seen each language.
"""

import argparse
import json
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl
import soundfile

from qbe_py import Index, Query
from qbe_py.audio.clip import Clip
from qbe_py.corpora.layouts import parse_corpus
from qbe_py.evaluation.metrics import Judged
from qbe_py.evaluation.protocols import Submission
from qbe_py.index.queries import QueryEncoder
from qbe_py.search.searcher import Searcher
from qbe_py.spelling.options import SpellingOptions

SPLITS = {
    "mboshi/eval": ("mboshi", "sw"),
    "librispeech/eval": ("english", "en-us"),
    "kichwa/dev": ("kichwa", "qu"),
    "digits/dev": ("english", "en-us"),
}
"""Each one's language, and the voice that reads its terms."""
PARTS = ("systems", "typed", "marks", "copies")
PLAIN_THRESHOLDS = {"neural": 0.65, "light": 0.75}
PROBABILITIES, NEAR = (0.3, 0.5, 0.8), 0.1
MARKED_HITS = 5

Figures = dict[str, float | None]
Row = tuple[str, Figures]


class Trial:
    """One system on one split."""

    def __init__(
        self, system: str, split: str, data: Path, work: Path, threads: int | None
    ) -> None:
        self.system, self.work, self.threads = system, work, threads
        self.audio, (language, self.voice) = data / split / "audio", SPLITS[split]
        read = parse_corpus({}).read(self.audio.parents[1], self.audio.parent.name)
        self.reference, self.queries = read.reference, list(read.manifest.queries)
        self.folder = work / "indexes" / f"{system}-{split.replace('/', '-')}"
        self.held_out = {"rescorer": str(work / f"{system}-without-{language}.json")}
        self.plain = {"rescorer": None, "threshold": PLAIN_THRESHOLDS[system]}
        if not self.folder.exists():
            Index.build(self.audio, self.folder, system=system, threads=threads)

    def index(self, settings: dict[str, object], folder: Path | None = None) -> Index:
        config = self.work / f"{self.folder.name}.yaml"
        config.write_text(json.dumps({"systems": {self.system: settings}}))
        return Index(folder or self.folder, config=config)

    def search(self, index: Index, queries: Sequence[Query], **options: object) -> pl.DataFrame:
        return index.search(queries, top="all", threads=self.threads, **options).table

    def figures(self, hits: pl.DataFrame) -> Figures:
        hits = hits.cast({"query": pl.Categorical, "recording": pl.Categorical})
        judged = Judged.of(Submission.of(hits, self.reference), self.reference)
        assert judged.trials.decision is not None
        figures: Figures = {name: judged.figures()[name] for name in ("map", "mtwv")}
        figures |= judged.trust()
        figures["false_yes"] = int((judged.trials.decision & ~judged.trials.correct).sum())
        for probability in PROBABILITIES if judged.chances else ():
            near = judged.chances.correct[np.abs(judged.chances.score - probability) <= NEAR]
            figures[f"right_at_{probability}"] = near.mean() if len(near) else None
            figures[f"trials_at_{probability}"] = len(near)
        return figures

    def holding(self, query: Query) -> set[str]:
        words = self.reference.words.filter(label=self.reference.terms[query.name])
        return set(words["recording"])

    def absent_yes(self, index: Index) -> float:
        """The share of queries with a YES when the recordings that hold their term are hidden."""
        archive, system, found = index._archive, index._settings, []
        encoder = QueryEncoder(archive, system, index._pipeline, SpellingOptions(), {}, 1, None)
        for query, encoded in encoder.encode(self.queries):
            holding = self.holding(query)
            others = np.flatnonzero([name not in holding for name in index.recordings])
            searcher = Searcher(archive, system, regions=archive.whole(others))
            hits = searcher.find([searcher.prepare(encoded)], 1)
            found.append(searcher.report(hits, [query.name], 1)["decision"].any())
        return float(np.mean(found))

    def systems(self) -> Iterator[Row]:
        for name, settings in (("plain", self.plain), ("held out", self.held_out), ("shipped", {})):
            index = self.index(settings)
            figures = self.figures(self.search(index, self.queries))
            if settings:
                figures["absent_yes"] = self.absent_yes(index)
            yield name, figures

    def typed(self) -> Iterator[Row]:
        typed = [Query(q.name, (), self.reference.terms[q.name]) for q in self.queries]
        hits = self.search(self.index(self.held_out), typed, language=self.voice)
        yield "typed", self.figures(hits)

    def marks(self) -> Iterator[Row]:
        """The recordings that hold none of a query's marked hits, before marking and after."""
        index = self.index(self.held_out)
        before = self.search(index, self.queries)
        heard = before.group_by("query", maintain_order=True).head(MARKED_HITS)
        marked = [self._marked(q, heard.filter(query=q.name), index) for q in self.queries]
        for name, hits in (("before marks", before), ("after marks", self.search(index, marked))):
            rest = hits.join(heard, ["query", "recording"], how="anti")
            precisions = []
            for query in self.queries:
                if left := self.holding(query) - set(heard.filter(query=query.name)["recording"]):
                    ranked = rest.filter(query=query.name)["recording"].unique(maintain_order=True)
                    ranks = 1 + np.flatnonzero(ranked.is_in(left))
                    precisions.append((np.arange(1, len(ranks) + 1) / ranks).sum() / len(left))
            yield name, {"map": float(np.mean(precisions))}

    def _marked(self, query: Query, heard: pl.DataFrame, index: Index) -> Query:
        words = self.reference.words.filter(label=self.reference.terms[query.name])
        marks: dict[bool, list[Clip]] = {True: [], False: []}
        for recording, start, end in heard["recording", "start", "end"].rows():
            under = words.filter(pl.col("start") < end, pl.col("end") > start, recording=recording)
            marks[len(under) > 0].append(Clip("", index.recordings[recording].path, start, end))
        return Query(query.name, query.examples, "", tuple(marks[True]), tuple(marks[False]))

    def copies(self) -> Iterator[Row]:
        """The archive with an MP3 of every recording added. A hit in one counts as its source's."""
        audio = self.work / "audio" / f"{self.audio.parents[1].name}-with-copies"
        folder = self.folder.with_name(f"{self.folder.name}-with-copies")
        if not audio.exists():
            shutil.copytree(self.audio, audio)
            for path in list(audio.iterdir()):
                soundfile.write(audio / f"{path.stem}~copy.mp3", *soundfile.read(path))
        if not folder.exists():
            shutil.copytree(self.folder, folder)
            Index.build(audio, folder, threads=self.threads)
        index = self.index(self.held_out, folder)
        hits = self.search(index, self.queries)
        hits = hits.with_columns(pl.col("recording").str.strip_suffix("~copy"))
        yield "with copies", self.figures(hits)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--work", type=Path, default=Path("results/rescorer"))
    parser.add_argument("--out", type=Path, default=Path("results/ranking.tsv"))
    parser.add_argument("--systems", nargs="+", default=list(PLAIN_THRESHOLDS))
    parser.add_argument("--splits", nargs="+", choices=SPLITS, default=list(SPLITS))
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--threads", type=int)
    args, rows = parser.parse_args(), []
    for system in args.systems:
        for split in args.splits:
            trial = Trial(system, split, args.data, args.work, args.threads)
            for name, figures in (row for part in args.parts for row in getattr(trial, part)()):
                shown = (f"{k} {v:.3g}" for k, v in figures.items() if v is not None)
                print(system, split, name, *shown, sep="\t", flush=True)
                rows.append({"system": system, "split": split, "search": name, **figures})
                table = pl.DataFrame(rows, infer_schema_length=None)
                table.write_csv(args.out, separator="\t", float_precision=4)


if __name__ == "__main__":
    main()
