"""Bringing an index up to date with its recordings, in steps that each survive a kill."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import filelock
from msgspec.structs import replace
from tqdm import tqdm

from qbe_py.audio.clip import Clip
from qbe_py.audio.decode import check_channel, probe
from qbe_py.audio.discover import find_recordings
from qbe_py.encoding.dumping import dump
from qbe_py.encoding.pipeline import ClipError, Pipeline
from qbe_py.encoding.training import train
from qbe_py.errors import InputError
from qbe_py.files import PARTIAL
from qbe_py.index.catalog import CATALOG, Catalog, Entry, digest_of
from qbe_py.index.choice import new_catalog, runnable, with_system
from qbe_py.store.models import load_model, save_model
from qbe_py.store.streams import StreamFile, copy_clips
from qbe_py.tokenizers.base import Model

SHARD_SECONDS = 900
"""A kill loses at most one shard's work: this much audio, and the end of a longer recording."""
_LOCK = ".qbe-lock"

log = logging.getLogger(__name__)


@dataclass
class Summary:
    """What an update did, counted in recordings."""

    added: int = 0
    changed: int = 0
    removed: int = 0
    unchanged: int = 0
    faults: list[str] = field(default_factory=list)
    """For each file that could not be indexed, its name and the cause."""


def update(
    audio: Path,
    folder: Path,
    system: str | None,
    config: Path | None,
    channel: int | None,
    threads: int,
    progress: bool,
) -> Summary:
    clips = find_recordings(audio)
    root = Path(os.path.abspath(audio if audio.is_dir() else audio.parent))  # noqa: PTH100 (keeps links)
    if not (folder / CATALOG).exists():
        if folder.exists() and (not folder.is_dir() or any(folder.glob("[!.]*"))):
            raise InputError(f"{folder}: exists and is not an index. Name a new or empty folder")
        runnable(new_catalog(system, config))  # Refused before a folder is made for it.
    with _locked(folder):
        catalog = Catalog.load(folder) if (folder / CATALOG).exists() else None
        # An index that holds nothing yet may change its system, as after a failed download.
        if catalog is None or (not catalog.trained and (system or config)):
            catalog = runnable(new_catalog(system, config))
        else:
            catalog = with_system(catalog, folder, system, config)
        log.info(f"System: {catalog.system_name}")
        catalog.channel = channel or catalog.channel
        clips = [replace(clip, channel=catalog.channel) for clip in clips]
        return _Update(catalog, folder, root, threads).run(clips, progress)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"{folder}: another qbe is writing this index. Let it finish") from None
    with lock:
        yield


class _Update:
    def __init__(self, catalog: Catalog, folder: Path, root: Path, threads: int) -> None:
        self.catalog, self.folder, self.root, self.threads = catalog, folder, root, threads
        self.summary = Summary()

    def run(self, clips: list[Clip], progress: bool) -> Summary:
        catalog, summary = self.catalog, self.summary
        present = {os.path.relpath(clip.path, self.root): clip for clip in clips}
        before = {entry.clip.path for entry in catalog.entries()}
        kept = {
            entry.clip.path: current
            for shard, entries in catalog.shards.items()
            if self._readable(shard)
            for entry in entries
            if (current := self._if_unchanged(entry, present.get(entry.clip.path)))
        }
        if before and not kept and catalog.audio_root(self.folder).resolve() != self.root.resolve():
            raise InputError(
                f"{self.folder}: is the index of {catalog.audio}, and {self.root} holds none of "
                "those recordings. Name a new folder for its index"
            )
        durations = {
            clip: duration
            for path, clip in present.items()
            if (duration := kept[path].duration if path in kept else self._duration(clip))
        }
        self._require(durations)
        catalog.locate(self.folder, self.root)
        models = self._usable_models(durations)
        todo = {
            c: durations[c]
            for p, c in present.items()
            if c in durations and (models is None or p not in kept)
        }
        catalog.trained = models is not None
        catalog.complete = not todo
        self._keep_only(kept if catalog.trained else {})

        pipeline = Pipeline(catalog.graph(), models or {})
        if not catalog.trained:
            self._train(pipeline, todo)
        self._encode(pipeline, todo, progress)

        after = {entry.clip.path for entry in catalog.entries()}
        self._require(after)
        summary.unchanged, summary.added = len(after & kept.keys()), len(after - before)
        summary.changed = len(after & before - kept.keys())
        summary.removed = len(before - present.keys())
        return summary

    def _require(self, recordings: Mapping[Clip, float] | set[str]) -> None:
        if not recordings:
            raise InputError(f"{self.root}: none of the recordings could be read")

    def _fault(self, message: str) -> None:
        log.warning(f"Not indexed: {message}")
        self.summary.faults.append(message)

    def _duration(self, clip: Clip) -> float | None:
        try:
            info = probe(Path(clip.path))
            check_channel(clip, info.channels)
        except InputError as error:
            self._fault(str(error))
            return None
        if info.warning:
            log.warning(info.warning)
        return info.duration

    def _readable(self, shard: int) -> bool:
        try:
            for path in self.catalog.stream_paths(self.folder, shard).values():
                StreamFile(path)
        except InputError as error:
            log.warning(f"{error}. Indexing its recordings again")
            return False
        return True

    def _if_unchanged(self, entry: Entry, clip: Clip | None) -> Entry | None:
        """A copy has a new date and the same contents, so a new date alone changes nothing."""
        if not clip or (clip.start, clip.end, clip.channel) != (
            entry.clip.start,
            entry.clip.end,
            entry.clip.channel,
        ):
            return None
        try:
            now = Entry.of(clip, entry.duration, self.root, digest=False)
            same = now.size == entry.size and (
                now.modified_ns == entry.modified_ns or digest_of(Path(clip.path)) == entry.digest
            )
        except OSError:
            return None
        return replace(now, digest=entry.digest) if same else None

    def _usable_models(self, durations: Mapping[Clip, float]) -> dict[str, Model] | None:
        """None if they must be learned: again, if they saw under half of what they now could."""
        catalog = self.catalog
        if not catalog.trained:
            return None
        learners = [t for t in catalog.graph().values() if t.learns and not t.trained]
        if learners and catalog.learned_from is not None:
            known = {str(self.root / path) for path in catalog.learned_from}
            seen = sum(seconds for clip, seconds in durations.items() if clip.path in known)
            wanted = min(sum(durations.values()), 60 * max(t.train_minutes for t in learners))
            if seen < wanted / 2:
                log.info("Most of the recordings are new, so the index is built afresh")
                return None
        try:
            return {k: load_model(path) for k, path in catalog.model_paths(self.folder).items()}
        except InputError as error:
            log.warning(f"{error}. Building the index afresh")
            return None

    def _keep_only(self, kept: Mapping[str, Entry]) -> None:
        """Rewrite the shards that lose recordings, and delete the files that nothing lists."""
        catalog = self.catalog
        for shard, entries in list(catalog.shards.items()):
            del catalog.shards[shard]
            staying = [k for k, entry in enumerate(entries) if entry.clip.path in kept]
            if 0 < len(staying) < len(entries):
                sources, shard = catalog.stream_paths(self.folder, shard), self._new_shard()
                for name, path in catalog.stream_paths(self.folder, shard).items():
                    copy_clips(sources[name], staying, path)
            if staying:
                catalog.shards[shard] = [kept[entries[k].clip.path] for k in staying]
        catalog.save(self.folder)
        listed = {p for k in catalog.shards for p in catalog.stream_paths(self.folder, k).values()}
        for path in {
            *self.folder.glob("streams/*/[0-9]*.h5"),
            *self.folder.rglob(f".*{PARTIAL}"),
        } - listed:
            path.unlink()

    def _new_shard(self) -> int:
        self.catalog.next_shard += 1
        return self.catalog.next_shard - 1

    def _train(self, pipeline: Pipeline, durations: dict[Clip, float]) -> None:
        """Takes the recordings that turn out to be damaged out of `durations`."""
        log.info("Adapting to the recordings")
        for name, path in self.catalog.model_paths(self.folder).items():
            tokenizer = pipeline.graph[name]
            if tokenizer.trained:
                pipeline.models[name] = load_model(Path(tokenizer.trained), tokenizer)
            while name not in pipeline.models:
                try:
                    pipeline.models[name] = train(pipeline, name, durations, self.threads)
                except ClipError as error:
                    self._fault(str(error))
                    del durations[error.clip]
                    self._require(durations)
            save_model(path, tokenizer, pipeline.models[name])
        self.catalog.trained = True
        self.catalog.learned_from = [os.path.relpath(clip.path, self.root) for clip in durations]
        self.catalog.save(self.folder)

    def _encode(self, pipeline: Pipeline, durations: Mapping[Clip, float], progress: bool) -> None:
        if not durations:
            return
        catalog = self.catalog
        with tqdm(
            total=sum(durations.values()) / 60 + 1e-6,
            bar_format="Indexing |{bar}| {n:.1f} of {total:.1f} minutes, {remaining} left",
            disable=not progress,
            mininterval=0.2 if sys.stderr.isatty() else 20,
            smoothing=0.02,
        ) as bar:
            for batch in _batches(durations):
                # Taken first, so that a file that changes meanwhile is seen to have changed.
                entries = {clip: Entry.of(clip, batch[clip], self.root) for clip in batch}
                shard = self._new_shard()
                paths = catalog.stream_paths(self.folder, shard)
                faults = dump(
                    pipeline, batch, paths, self.threads, True, lambda s: bar.update(s / 60)
                )
                for message in faults.values():
                    self._fault(message)
                if done := [entry for clip, entry in entries.items() if clip not in faults]:
                    catalog.shards[shard] = done
                catalog.save(self.folder)
        catalog.complete = True
        catalog.save(self.folder)


def _batches(durations: Mapping[Clip, float]) -> Iterator[dict[Clip, float]]:
    batch, seconds = dict[Clip, float](), 0.0
    for clip, duration in durations.items():
        if batch and seconds + duration > SHARD_SECONDS:
            yield batch
            batch, seconds = {}, 0.0
        batch[clip] = duration
        seconds += duration
    yield batch
