"""What keeps a large index quick to search: few, large shards, each with a coarse stream."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from qbe_py.errors import DamageError
from qbe_py.index.catalog import Catalog, coarse_path, stream_paths
from qbe_py.index.options import Options
from qbe_py.index.shards import Shards, Stored, by_shard
from qbe_py.parallel import ordered_map
from qbe_py.search import coarse
from qbe_py.search.archive import Archive
from qbe_py.search.system import System
from qbe_py.store.coarse import can_be_coarsened, open_coarse, write_coarse
from qbe_py.store.streams import StreamFile

PACKED_SECONDS = 36_000
"""Small shards are joined into ones of up to this much audio."""
MOST_SMALL_SHARDS = 24

log = logging.getLogger(__name__)


def keep_up(
    shards: Shards, catalog: Catalog, recordings: Sequence[Stored], options: Options
) -> None:
    """Pack the small shards of a finished state, and make the coarse streams that it lacks.

    Each packed shard is committed on its own, so that the disk needs room for only one more.
    """
    held = by_shard(recordings)
    groups = _groups({shard: _seconds(own) for shard, own in held.items()})
    for done, group in enumerate(groups):
        options.progress("Packing", done, len(groups))
        held |= by_shard(shards.copied([stored for shard in group for stored in held.pop(shard)]))
        catalog = shards.commit(catalog, [stored for own in held.values() for stored in own])
        shards.sweep(catalog)
    if groups:
        options.progress("Packing", len(groups), len(groups))
    write_coarse_streams(shards.folder, catalog, _seconds(recordings), options.threads)


def write_coarse_streams(folder: Path, catalog: Catalog, seconds: float, threads: int) -> None:
    """Make those that are missing or damaged, if an index of so many seconds has a use for them."""
    system = catalog.recipe.system
    if _takes_coarse_pass(folder, catalog, system, seconds):
        lacking = [shard for shard in catalog.shards if not _has_coarse(folder, system, shard)]
        _write(folder, system, lacking, threads)


def coarse_stream(
    folder: Path, catalog: Catalog, system: System, archive: Archive, threads: int
) -> coarse.CoarseStream | None:
    """An index's coarse stream, made now if it lacks one. None if it is searched exhaustively."""
    if not _takes_coarse_pass(folder, catalog, system, archive.recordings.durations.sum()):
        return None
    paths = {shard: coarse_path(folder, shard) for shard in catalog.shards}
    if lacking := [shard for shard, path in paths.items() if not path.exists()]:
        log.info(f"Adding a coarse stream to {folder}, once, so that its searches are quick")
        try:
            _write(folder, system, lacking, threads)
        except OSError as error:
            log.warning(f"{error}. Without a coarse stream every frame is searched, which is slow")
            return None
    return coarse.CoarseStream(archive, list(paths.values()), system.streams[0])


def _takes_coarse_pass(folder: Path, catalog: Catalog, system: System, seconds: float) -> bool:
    # These normalisations take their statistics from all of a query's hits.
    needs_all_hits = system.normalise in ("range", "z")
    if seconds < coarse.LEAST_SECONDS or system.dtw != "slope" or needs_all_hits:
        return False
    paths = stream_paths(folder, system.streams, min(catalog.shards))
    main, *others = map(StreamFile, paths.values())
    return can_be_coarsened(main) and all(other.rate == main.rate for other in others)


def _has_coarse(folder: Path, system: System, shard: int) -> bool:
    main = stream_paths(folder, system.streams, shard)[system.streams[0]]
    try:
        open_coarse(coarse_path(folder, shard), system.streams[0], StreamFile(main).offsets[-1])
    except DamageError:
        return False
    return True


def _write(folder: Path, system: System, shards: Iterable[int], threads: int) -> None:
    def write(shard: int) -> None:
        streams = stream_paths(folder, system.streams, shard)
        write_coarse(coarse_path(folder, shard), streams, system.shares())

    for _ in ordered_map(write, shards, threads):
        pass


def _groups(seconds: Mapping[int, float]) -> list[list[int]]:
    """The shards to join, given each one's length. None until there are many small ones."""
    small = [shard for shard, length in seconds.items() if length < PACKED_SECONDS / 2]
    if len(small) <= MOST_SMALL_SHARDS:
        return []
    groups, room = list[list[int]](), 0.0
    for shard in small:
        if seconds[shard] > room:
            groups.append([])
            room = PACKED_SECONDS
        groups[-1].append(shard)
        room -= seconds[shard]
    return [group for group in groups if len(group) > 1]


def _seconds(recordings: Iterable[Stored]) -> float:
    return sum(entry.duration for entry, _ in recordings)
