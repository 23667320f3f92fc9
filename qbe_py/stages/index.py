"""The job that gathers the workflow's artifacts into an index for `qbe search`."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from qbe_py.index.catalog import Catalog, Entry
from qbe_py.search.system import System
from qbe_py.stages.shards import by_tokenizer
from qbe_py.stages.tokenizers import Settings
from qbe_py.store.streams import StreamFile
from qbe_py.tokenizers.graph import parse_graph


def gather(
    name: str,
    system: System,
    graph: Settings,
    streams: Sequence[Path],
    out: Path,
    models: Sequence[Path] = (),
) -> None:
    catalog, shards = Catalog.new(name, system, parse_graph(graph)), by_tokenizer(streams)
    files = map(StreamFile, shards[system.streams[0]])
    contents = [list(zip(file.clips, file.durations.tolist(), strict=True)) for file in files]
    # A name is a path from the folder of recordings, which the first one thus gives away.
    first = next(clip for clips in contents for clip, _ in clips)
    root = Path(first.path).parents[first.name.count("/")]
    for shard, clips in enumerate(contents):
        if clips:
            catalog.shards[shard] = [Entry.of(*clip, root, digest=False) for clip in clips]
            for tokenizer, path in catalog.stream_paths(out, shard).items():
                _link(shards[tokenizer][shard], path)
    for model in models:
        _link(model, catalog.model_paths(out)[model.stem])
    catalog.locate(out, root)
    catalog.channel, catalog.next_shard, catalog.learned_from = first.channel, len(contents), None
    catalog.trained = catalog.complete = True
    catalog.save(out)


def _link(source: Path, target: Path) -> None:
    """Artifacts are replaced and never edited, so two names can share one."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copyfile(source, target)
