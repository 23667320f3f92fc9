"""qbe inspect: what an artifact or a hits file holds, and pictures of it."""

import argparse
from pathlib import Path

import h5py

from qbe_py.errors import InputError
from qbe_py.store.container import opened
from qbe_py.store.streams import StreamFile

_LISTED = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help="a stream or model (.h5), or hits in any form")
    add(
        "--plot",
        metavar="IMAGE",
        type=Path,
        help="draw a recording's frames, or a hit's distances and path (.png, .pdf, .svg)",
    )
    add("--recording", metavar="NAME", help="the recording to draw, or whose hits to show")
    add("--start", metavar="SECONDS", type=float, default=0.0, help="draw 30 s of frames from here")
    add("--query", metavar="NAME", help="show only this query's hits")
    add("--top", metavar="N", type=_count, default=5, help="hits to show a query (default: 5)")
    add("--rank", metavar="N", type=_count, default=1, help="the hit to draw (default: the best)")


def run(args: argparse.Namespace) -> int:
    is_hdf5 = args.file.suffix == ".h5" or h5py.is_hdf5(args.file)
    kind = _describe(args.file) if is_hdf5 else "qbe-hits"
    if kind == "qbe-hits":
        from qbe_py.cli.inspect_hits import show_hits

        show_hits(args, is_hdf5)
    elif args.query:
        raise InputError(f"{args.file}: holds no hits, so --query does not apply")
    elif args.plot:
        from qbe_py.export.posteriorgram import plot_stream

        plot_stream(StreamFile(args.file), args.recording, args.start, args.plot)
    elif args.recording:
        raise InputError("--recording needs --plot")
    return 0


def _describe(path: Path) -> str:
    """Print an HDF5 artifact's attributes and datasets, and give its format."""
    with opened(path) as file:
        lines = [f"{key}: {value}" for key, value in file.attrs.items()]
        names: list[str] = []
        file.visit(names.append)
        datasets = [file[name] for name in names if isinstance(file[name], h5py.Dataset)]
        for dataset in datasets[:_LISTED]:
            kind = "text" if h5py.check_string_dtype(dataset.dtype) else dataset.dtype
            lines.append(f"{dataset.name}: {dataset.shape} {kind}")
        if len(datasets) > _LISTED:
            lines.append(f"and {len(datasets) - _LISTED} more datasets")
        file_format = file.attrs["format"]
    if file_format == "qbe-stream":
        stream = StreamFile(path)
        first = ", ".join(clip.name for clip in stream.clips[:5])
        more = ", ..." if len(stream.clips) > 5 else ""
        lines.append(f"{len(stream.clips):,} clips, {stream.durations.sum():,.1f} s: {first}{more}")
    print("\n".join(lines))
    return file_format


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number from 1")
    return int(text)
