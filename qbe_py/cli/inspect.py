"""`qbe inspect`"""

import argparse
from pathlib import Path

import h5py

from qbe_py.errors import InputError
from qbe_py.store.container import opened
from qbe_py.store.streams import StreamFile

_LISTED = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", type=Path, help="a stream, model or hits file (.h5)")
    add("--plot", metavar="IMAGE", type=Path, help="draw a recording's frames (.png, .pdf, .svg)")
    add("--recording", metavar="NAME", help="the recording to draw (default: the first)")
    add("--start", metavar="SECONDS", type=float, default=0.0, help="draw 30 s from here")


def run(args: argparse.Namespace) -> int:
    with opened(args.file) as file:
        lines = [f"{key}: {value}" for key, value in file.attrs.items()]
        names: list[str] = []
        file.visit(names.append)
        datasets = [file[name] for name in names if isinstance(file[name], h5py.Dataset)]
        for dataset in datasets[:_LISTED]:
            kind = "text" if h5py.check_string_dtype(dataset.dtype) else dataset.dtype
            lines.append(f"{dataset.name}: {dataset.shape} {kind}")
        if len(datasets) > _LISTED:
            lines.append(f"and {len(datasets) - _LISTED} more datasets")
        is_stream = file.attrs["format"] == "qbe-stream"
    if is_stream:
        stream = StreamFile(args.file)
        first = ", ".join(clip.name for clip in stream.clips[:5])
        more = ", ..." if len(stream.clips) > 5 else ""
        lines.append(f"{len(stream.clips):,} clips, {stream.durations.sum():,.1f} s: {first}{more}")
    print("\n".join(lines))
    if args.plot:
        from qbe_py.export.posteriorgram import plot_stream

        plot_stream(StreamFile(args.file), args.recording, args.start, args.plot)
    elif args.recording:
        raise InputError("--recording needs --plot")
    return 0
