"""Growing an index to any size with filler that matches nothing and never repeats.

Each filler recording is nine seconds of the index's own frames, with its own random choice of
dimensions negated. So its frames change as speech does, and are unlike any query or each other.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

import msgspec
import numpy as np

from qbe_py.audio.clip import Clip
from qbe_py.index.catalog import CATALOG, stream_paths
from qbe_py.index.encoding import SHARD_SECONDS
from qbe_py.index.entries import Entry, entries_of
from qbe_py.index.shards import Shards, stored_in
from qbe_py.index.state import load_state
from qbe_py.index.upkeep import PACKED_SECONDS, write_coarse_streams
from qbe_py.matching.frames import Frames
from qbe_py.parallel import available_cores
from qbe_py.store.container import creating
from qbe_py.store.streams import StreamFile, StreamWriter

RECORDING_SECONDS = 9


def grow(source: Path, folder: Path, hours: float) -> None:
    """Copy an index, and fill it up in the format and the shards that its own qbe would use."""
    shutil.copytree(source, folder)
    state = load_state(folder)
    assert state
    catalog, streams = state.catalog, state.catalog.recipe.system.streams
    shards = Shards(folder, streams)
    real = stream_paths(source, streams, min(catalog.shards))
    size = (SHARD_SECONDS if catalog.format_version == 1 else PACKED_SECONDS) // RECORDING_SECONDS
    count = round((3600 * hours - sum(state.column("duration"))) / RECORDING_SECONDS)
    filler = {}
    for first in range(0, count, size):
        shard = shards.new_number()
        filler[shard] = _write(real, shards.paths(shard), range(first, min(count, first + size)))
    if catalog.format_version == 1:
        fields = json.loads((folder / CATALOG).read_text())
        fields["shards"] |= msgspec.to_builtins(filler, str_keys=True)
        (folder / CATALOG).write_text(json.dumps(fields))
        return
    recordings = stored_in(catalog.shards, entries_of(state.column))
    for shard, entries in filler.items():
        recordings += stored_in({shard: len(entries)}, entries)
    state.pin.release()
    catalog = shards.commit(catalog, recordings)
    write_coarse_streams(folder, catalog, 3600 * hours, available_cores())


def _write(real: Mapping[str, Path], paths: Mapping[str, Path], numbers: range) -> list[Entry]:
    clips = [Clip(f"filler/{number}", f"filler/{number}.wav") for number in numbers]
    for name, path in paths.items():
        source, rng = StreamFile(real[name]), np.random.default_rng(numbers.start)
        frames, length = (
            source.frames(0, source.offsets[-1]),
            round(RECORDING_SECONDS * source.rate),
        )
        starts = rng.integers(len(frames) - length, size=len(clips))
        with creating(path, "stream") as file:
            file.attrs.update(source.file.attrs)
            writer = StreamWriter(file)
            for clip, start in zip(clips, starts, strict=True):
                values = frames.values[start : start + length]
                if source.distance == "cosine":
                    values = values * rng.choice(np.array([-1, 1], values.dtype), frames.dimensions)
                writer.append(Frames(values, None, frames.dimensions), np.zeros(length, bool))
                writer.finish(clip, RECORDING_SECONDS)
            writer.close()
    return [
        Entry(clip, RECORDING_SECONDS, size=0, modified_ns=0, digest=clip.name) for clip in clips
    ]
