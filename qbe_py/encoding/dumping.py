"""Encoding clips into stream files."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from msgspec.structs import replace

from qbe_py.audio.clip import Clip
from qbe_py.encoding.examples import Example
from qbe_py.encoding.pipeline import ClipError, Encoded, Pipeline
from qbe_py.encoding.windows import Window, windows
from qbe_py.parallel import ordered_map, single_threaded_blas
from qbe_py.store.streams import writing


def dump(
    pipeline: Pipeline,
    durations: Mapping[Clip, float],
    outputs: Mapping[str, Path],
    threads: int,
    skip_faults: bool = False,
    progress: Callable[[float], object] = lambda seconds: None,
) -> dict[Clip, str]:
    """Write one file a tokenizer. With `skip_faults`, returns the clips left out, and why."""
    faults: dict[Clip, str] = {}

    def encode(window: Window) -> tuple[Window, dict[str, Encoded]]:
        try:
            if window.clip not in faults:
                return window, pipeline.encode(window, list(outputs))
        except ClipError as error:
            if not skip_faults:
                raise
            faults.setdefault(window.clip, str(error))
        return window, {}

    pipeline.load(outputs)
    pieces = (window for clip, duration in durations.items() for window in windows(clip, duration))
    with single_threaded_blas(), ExitStack() as stack:
        writers = {
            name: stack.enter_context(
                writing(path, name, pipeline.graph[name], pipeline.rates[name])
            )
            for name, path in outputs.items()
        }
        for window, encoded in ordered_map(encode, pieces, threads):
            for name, writer in writers.items():
                if encoded:
                    writer.append(*encoded[name])
                if window.last and window.clip in faults:
                    writer.discard()
                elif window.last:
                    writer.finish(window.clip, window.end)
            progress(window.keep_end - window.keep_start)
    return faults


def dump_examples(
    pipeline: Pipeline, examples: Iterable[tuple[str, Example]], name: str, out: Path, threads: int
) -> None:
    """Write one tokenizer's file. Each example comes with the name that its clip is to have."""

    def encode(named: tuple[str, Example]) -> tuple[Clip, float, Encoded]:
        label, example = named
        clip = replace(example.clip, name=label)
        return clip, example.duration, example.encode(pipeline, [name])[name]

    pipeline.load([name])
    with (
        single_threaded_blas(),
        writing(out, name, pipeline.graph[name], pipeline.rates[name]) as writer,
    ):
        for clip, duration, encoded in ordered_map(encode, examples, threads):
            writer.append(*encoded)
            writer.finish(clip, duration)
