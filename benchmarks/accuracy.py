"""python -m benchmarks.accuracy [--data DIR]: writes results/accuracy.tsv."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
import soundfile
from scipy.signal import lfilter

from benchmarks import superb
from benchmarks.workspace import FOLDER, Workspace
from qbe_py import Audio, Index
from qbe_py.audio.decode import read
from qbe_py.corpora.manifest import Manifest
from qbe_py.corpora.reference import Reference
from qbe_py.evaluation.experiment import compare
from qbe_py.export.table import write_tsv

OUT = Path("results/accuracy.tsv")
EXPERIMENTS = ("mboshi", "librispeech", "digits")
SYSTEMS = ("neural", "light")
ABLATION = {
    "neural": (
        "no-cuts",
        "no-running-mean",
        "no-padding",
        "no-hubs",
        "no-expansion",
        "no-trim",
        "no-crop",
        "with-wav2vec2",
    ),
    "light": ("light-no-adapt", "light-no-hubs", "light-no-expansion"),
}
SUPERB = {"wav2vec2": (4, 6), "bare-whisper": (8, 10)}
NOISE_DB = -25

Trial = tuple[str, Path, Path | None]
"""A name, its hits, and the hits that it is compared with."""


def systems(workspace: Workspace, experiment: str) -> Iterator[Trial]:
    for system in SYSTEMS:
        names = (system, *ABLATION[system])
        whole, *others = workspace.hits(experiment, names)
        yield system, whole, None
        yield from ((name, hits, whole) for name, hits in zip(names[1:], others, strict=True))


def baselines(workspace: Workspace, experiment: str) -> Iterator[Trial]:
    for name, layers in SUPERB.items():
        stored = workspace.config.graph()[name].layers
        for layer in layers:
            hits = FOLDER / f"{experiment}.superb.{name}.{layer}.tsv"
            first = 768 * stored.index(layer)
            superb.search(*workspace.streams(experiment, name), slice(first, first + 768), hits)
            yield f"superb {name} layer {layer}", hits, None


def conditions(workspace: Workspace, experiment: str) -> Iterator[Trial]:
    """Searches through the Python API, with queries and recordings as people have them."""
    reference, manifest = workspace.truth(experiment)
    split, terms = Manifest.load(manifest), Reference.load(reference).terms
    files = {query.name: query.examples[0].path for query in split.queries}
    rng = np.random.default_rng(0)
    for system in SYSTEMS:
        [plain], [folder] = (
            workspace.hits(experiment, [system]),
            workspace.make([f"{experiment}/{system}/index"]),
        )
        index = Index(folder)
        noisy = {query.name: _in_a_room(*read(query.examples[0]), rng) for query in split.queries}
        tables = {"room noise": index.search(noisy, top="all").table}
        if experiment == "digits":
            five = {name: [files[k] for k in files if terms[k] == terms[name]] for name in files}
            tables["five examples"] = index.search(five, top="all").table
        if experiment != "librispeech":
            tables["one long file"] = _in_one_file(
                split, files, system, FOLDER / f"{experiment}.flac"
            )
        for name, table in tables.items():
            write_tsv(table, hits := FOLDER / f"{experiment}.{system}.{name}.tsv")
            yield f"{system}, {name}", hits, plain


def _in_a_room(samples: np.ndarray, rate: int, rng: np.random.Generator) -> Audio:
    """A second of quiet on each side, and rumbling noise throughout."""
    noise = lfilter([1], [1, -0.9], rng.normal(size=len(samples) + 2 * rate))
    return Audio(
        np.pad(samples, rate) + noise * samples.std() / noise.std() * 10 ** (NOISE_DB / 20), rate
    )


def _in_one_file(split: Manifest, queries: dict[str, str], system: str, path: Path) -> pl.DataFrame:
    """Search the recordings end to end, and give each hit back to the one that holds its middle."""
    pieces, rates = zip(*map(read, split.recordings), strict=True)
    soundfile.write(path, np.concatenate(pieces).clip(-1, 1), rates[0])
    hits = (
        Index.build(path, path.with_suffix(f".{system}"), system=system)
        .search(queries, top="all")
        .table
    )
    starts = np.cumsum([0, *map(len, pieces[:-1])]) / rates[0]
    owner = np.searchsorted(starts, (hits["start"] + hits["end"]) / 2, "right") - 1
    return hits.with_columns(
        (pl.col("start", "end") - starts[owner]).clip(0),
        recording=pl.Series([clip.name for clip in split.recordings]).gather(owner),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    workspace, rows = Workspace(parser.parse_args().data), []
    for part in (systems, conditions, baselines):
        for experiment in EXPERIMENTS:
            truth = workspace.truth(experiment)
            for name, hits, other in part(workspace, experiment):
                row = {
                    "experiment": experiment,
                    "system": name,
                    "map": workspace.map(experiment, hits),
                }
                if other:
                    row |= dict(
                        zip(
                            ("change", "low", "high"),
                            compare(hits, other, *truth)["map"],
                            strict=True,
                        )
                    )
                print(
                    *(f"{v:.3f}" if isinstance(v, float) else v for v in row.values()),
                    sep="\t",
                    flush=True,
                )
                rows.append(row)
                pl.DataFrame(rows, infer_schema_length=None).write_csv(
                    OUT, separator="\t", float_precision=4
                )


if __name__ == "__main__":
    main()
