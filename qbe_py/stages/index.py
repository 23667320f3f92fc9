"""The job that gathers the workflow's artifacts into an index for `qbe search`."""

from collections.abc import Sequence
from pathlib import Path

from qbe_py.audio.clip import Clip
from qbe_py.files import digest_of, link_or_copy
from qbe_py.index.catalog import Catalog, model_paths, seen_from
from qbe_py.index.entries import Entry, Stamp
from qbe_py.index.recipe import Recipe
from qbe_py.index.shards import Shards, stored_in
from qbe_py.index.upkeep import write_coarse_streams
from qbe_py.search.system import System
from qbe_py.stages.shards import by_tokenizer
from qbe_py.stages.tokenizers import Settings
from qbe_py.store.streams import StreamFile
from qbe_py.tokenizers.graph import parse_own_graph


def gather(
    name: str,
    system: System,
    graph: Settings,
    streams: Sequence[Path],
    out: Path,
    models: Sequence[Path] = (),
) -> None:
    tokenizers, sources = parse_own_graph(graph), by_tokenizer(streams)
    files = list(map(StreamFile, sources[system.streams[0]]))
    # A name is a path from the folder of recordings, which the first one thus gives away.
    first = next(clip for file in files for clip in file.clips)
    root = Path(first.path).parents[first.name.count("/")]
    shards, recordings = Shards(out, system.streams), []
    for number, file in enumerate(files):
        if file.clips:
            entries = map(_entry, file.clips, file.durations.tolist())
            shard = shards.new_number()
            recordings += stored_in(
                {shard: len(file.clips)}, (e.relative_to(root) for e in entries)
            )
            for tokenizer, path in shards.paths(shard).items():
                link_or_copy(sources[tokenizer][number], path)
    for model in models:
        link_or_copy(model, model_paths(out, tokenizers, 0)[model.stem])
    recipe = Recipe.of(name, system, tokenizers)
    catalog = Catalog(recipe, str(root), seen_from(out, root), first.channel, keeps_models=True)
    seconds = sum(entry.duration for entry, _ in recordings)
    write_coarse_streams(out, shards.commit(catalog, recordings), seconds, threads=1)


def _entry(clip: Clip, duration: float) -> Entry:
    return Entry(clip, duration, *Stamp.of(clip.path), digest_of(clip.path))
