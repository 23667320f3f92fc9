"""The part of `qbe inspect` that lists a file's hits, and draws one."""

import argparse
from pathlib import Path

import polars as pl

from qbe_py.errors import InputError
from qbe_py.evaluation.hits_file import read_hits
from qbe_py.export.ranks import ranked
from qbe_py.export.terminal import format_hits
from qbe_py.search.hits import load_hits
from qbe_py.settings import choices
from qbe_py.stages.retracing import Origin


def show_hits(args: argparse.Namespace, is_hdf5: bool) -> None:
    origin = Origin.of(args.file)
    hits = _stored(args.file, origin) if is_hdf5 else read_hits(args.file)
    hits = hits.with_columns(pl.col("query", "recording").cast(pl.String))
    queries, recordings = hits["query"].n_unique(), hits["recording"].n_unique()
    print(f"{len(hits):,} hits of {queries:,} queries in {recordings:,} recordings")
    hits = _only(hits, "query", args.query, args.file)
    hits = ranked(_only(hits, "recording", args.recording, args.file))
    print(format_hits(hits.filter(pl.col("rank") <= max(args.top, args.rank))))
    if not args.plot:
        return
    if origin is None:
        raise InputError(
            f"{args.file}: a hit is drawn from the streams that were searched, so --plot needs a "
            "file where the workflow wrote it, such as results/EXPERIMENT/SYSTEM/hits.tsv"
        )
    wanted = hits.filter(pl.col("query") == pl.col("query").first(), rank=args.rank)
    if wanted.is_empty():
        raise InputError(f"{args.file}: the query has no hit of rank {args.rank} to draw")
    from qbe_py.export.matrix import plot_match

    hit = wanted.row(0, named=True)
    plot_match(origin.match(hit), hit["query"], hit["recording"], args.plot)


def _stored(path: Path, origin: Origin | None) -> pl.DataFrame:
    hits = load_hits([path])
    if origin:
        return origin.named(hits)
    print("Away from the workflow's folder, names are numbers and times are frames.")
    columns = {name: getattr(hits, name) for name in ("query", "recording", "start", "end")}
    return pl.DataFrame(columns | {"score": -hits.cost})


def _only(hits: pl.DataFrame, column: str, name: str | None, path: Path) -> pl.DataFrame:
    if name is None:
        return hits
    if name not in (names := hits[column].unique(maintain_order=True)):
        raise InputError(f"{path}: no hit has the {column} `{name}`. {choices(name, names[:1000])}")
    return hits.filter(pl.col(column) == name)
