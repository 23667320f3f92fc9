"""Encoding recordings into the shards of a draft."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec.structs import replace

from qbe_py.audio.clip import Clip
from qbe_py.encoding.dumping import dump
from qbe_py.encoding.pipeline import Pipeline
from qbe_py.files import digest_of
from qbe_py.index import draft
from qbe_py.index.entries import Entry, Stamp
from qbe_py.index.options import Options
from qbe_py.index.shards import Shards, Stored, stored_in
from qbe_py.store.streams import StreamFile

SHARD_SECONDS = 900
"""A kill loses at most one shard's work: this much audio, or one longer recording."""


def encode(
    files: Sequence[Entry],
    pipeline: Pipeline,
    shards: Shards,
    options: Options,
    on_fault: Callable[[Clip, str], object],
) -> list[Stored]:
    """The files that could be encoded. `on_fault` is told of the others."""
    total_minutes, done_minutes = sum(file.duration for file in files) / 60, 0.0

    def advance(seconds: float) -> None:
        nonlocal done_minutes
        done_minutes += seconds / 60
        options.progress("Indexing", done_minutes, total_minutes + 1e-6)

    pipeline.load(shards.streams if files else ())
    encoded: list[Stored] = []
    for batch in _batches(files):
        advance(0)
        # The digests come first, so that a file that changes meanwhile is seen to have changed.
        by_clip = {file.clip: file for file in _with_digests(batch, on_fault)}
        shard = shards.new_number()
        paths = shards.paths(shard)
        durations = {clip: file.duration for clip, file in by_clip.items()}
        faults = dump(pipeline, durations, paths, options.threads, True, advance)
        for clip, message in faults.items():
            on_fault(clip, message)
        written = StreamFile(next(iter(paths.values())))
        entries = [
            replace(by_clip[clip], duration=duration)
            for clip, duration in zip(written.clips, written.durations.tolist(), strict=True)
        ]
        if entries:
            draft.add_shard(shards.folder, shard, entries)
            encoded += stored_in({shard: len(entries)}, entries)
    if files:
        options.progress("Indexing", total_minutes + 1e-6, total_minutes + 1e-6)
    shards.add(encoded)
    return encoded


def _with_digests(
    files: Iterable[Entry], on_fault: Callable[[Clip, str], object]
) -> Iterator[Entry]:
    for file in files:
        try:
            digest = file.digest or digest_of(file.clip.path)
            if Stamp.of(file.clip.path) == file.stamp:
                yield replace(file, digest=digest)
            else:
                on_fault(file.clip, f"{file.clip.path}: changed while it was being indexed")
        except OSError as error:
            on_fault(file.clip, f"{file.clip.path}: cannot be read: {error.strerror}")


def _batches(files: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch, seconds = list[Entry](), 0.0
    for file in files:
        if batch and seconds + file.duration > SHARD_SECONDS:
            yield batch
            batch, seconds = [], 0.0
        batch.append(file)
        seconds += file.duration
    if batch:
        yield batch
