"""Bringing an index up to date: survey the files, work out the changes, encode, and commit."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec.structs import replace

from qbe_py.audio.clip import Clip
from qbe_py.audio.discover import Found, by_extension, discover
from qbe_py.encoding.pipeline import Pipeline
from qbe_py.errors import DamageError, InputError
from qbe_py.index import locks
from qbe_py.index.catalog import DRAFT, Catalog, is_index, model_paths, seen_from
from qbe_py.index.changes import Changes, diff, with_distinct_names
from qbe_py.index.draft import Draft, finished_shards
from qbe_py.index.encoding import encode
from qbe_py.index.entries import Entry, entries_of
from qbe_py.index.learning import heard_too_little, learn, worth_learning_again
from qbe_py.index.progress import Progress
from qbe_py.index.recipe import Choice, Recipe
from qbe_py.index.shards import Shards, Stored, stored_in
from qbe_py.index.state import State, load_state
from qbe_py.index.summary import Summary
from qbe_py.index.survey import Absence, Scope, Survey, survey
from qbe_py.index.upkeep import keep_up
from qbe_py.store.models import load_model
from qbe_py.tokenizers.graph import Graph

Channel = int | Literal["mixed"] | None
"""None is the index's own."""

log = logging.getLogger(__name__)


class Options(NamedTuple):
    choice: Choice
    channel: Channel
    prune: bool
    threads: int
    progress: Progress


def update(audio: Path, folder: Path, options: Options) -> Summary:
    """Make `folder` the index of the recordings in `audio`, in one step at the end."""
    found = discover(audio)
    if not found.clips:
        others = f", only {by_extension(found.passed_over)}" if found.passed_over else ""
        raise InputError(f"{audio}: holds no audio files (WAV, FLAC, MP3, M4A, video, ...){others}")
    if not is_index(folder):
        if folder.exists() and (not folder.is_dir() or _holds_files(folder)):
            raise InputError(f"{folder}: exists and is not an index. Name a new or empty folder")
        options.choice.new_recipe()  # Refused before a folder is made for it.
    with locks.writing(folder):
        return _Update(audio, folder, options).run(found)


def update_in_place(folder: Path, options: Options) -> Summary:
    """Update an index from the folder that it remembers or, if that is away, from itself alone."""
    with locks.writing(folder):
        state = load_state(folder)
        draft = Draft.load(folder)
        root = state.root if state else draft and Path(draft.audio)
        if root and root.is_dir() and (found := discover(root)).clips:
            del state  # It would keep the files that the update replaces.
            return _Update(root, folder, options).run(found)
        if not state or not state.complete or options.prune or options.channel:
            raise InputError(f"{folder}: this needs its recordings. Give their folder before it")
        log.warning(f"{root} is out of reach, so its recordings keep their streams")
        state.pin.release()
        catalog, recordings = (
            state.catalog,
            stored_in(state.catalog.shards, entries_of(state.column)),
        )
        if not draft:  # Packing would delete its work.
            shards = Shards(folder, catalog.recipe.system.streams)
            keep_up(shards, catalog, recordings, options.threads, options.progress)
        return Summary(kept=len(recordings))


def _holds_files(folder: Path) -> bool:
    """A kill may leave an index with no more than an empty folder for its draft."""
    return any(p != (folder / DRAFT).parent or any(p.glob("[!.]*")) for p in folder.glob("[!.]*"))


class _LostRecordingError(InputError):
    """Building afresh would lose a recording that the index holds."""


class _Update:
    """Until the commit, every entry's path is absolute."""

    def __init__(self, audio: Path, folder: Path, options: Options) -> None:
        self.folder, self.options, self.summary = folder, options, Summary()
        self.state, self.draft = load_state(folder), Draft.load(folder)
        self.recipe, self.graph = self._recipe()
        log.info(f"System: {self.recipe.system_name}")
        self.shards = Shards(folder, self.recipe.system.streams)
        self.sizes = dict(self.state.catalog.shards) if self.state else {}
        """How many recordings each shard holds."""
        self.shards.reserve(self.sizes)
        root, channel = None, None
        if self.state:
            root, channel = self.state.root, self.state.catalog.channel
        elif self.draft:
            root, channel = Path(self.draft.audio), self.draft.channel
        self.scope = Scope.of(audio, None if options.prune else root)
        self.channel = None if options.channel == "mixed" else options.channel or channel
        self._failed: set[str] = set()
        """The paths of the files that could not be encoded."""

    def run(self, found: Found) -> Summary:
        self.summary.passed_over = found.passed_over
        for place, cause in found.unreadable.items():
            self._fault(f"{self.scope.given / place}: cannot be read: {cause}")
        indexed, drafted = self._indexed(), self._drafted()
        files = self._survey(found, [entry for entry, _ in (*indexed, *drafted)])
        continues = self.state and self.draft and self.draft.models == self.state.catalog.models
        changes = diff(indexed, drafted if continues else (), files, self.options.prune)
        self._refuse_other_recordings(changes)
        models, recordings = self._encode_as_needed(changes, files, drafted)
        if not recordings:
            raise InputError(f"{self.scope.given}: none of the recordings could be read")
        paths = {entry.clip.path for entry, _ in recordings}
        failed = (
            [] if self.options.prune else [s for s in changes.replaced if _path(s) not in paths]
        )
        kept = [*changes.kept, *failed]
        self._commit(with_distinct_names(recordings, kept), models)
        self.summary.count(changes, [entry for entry, _ in recordings])
        self.summary.kept = len(kept)
        _tell_of_kept(kept, files)
        return self.summary

    def _recipe(self) -> tuple[Recipe, Graph]:
        """The index's own tokenizers or, while it holds nothing, those that are asked for."""
        choice = self.options.choice
        stored = self.state.catalog.recipe if self.state else None
        if not stored and self.draft and not (choice.system_name or choice.config_path):
            stored = self.draft.recipe
        if not stored:
            return choice.new_recipe()
        recipe, graph = choice.applied_to(stored, self.folder)
        return Recipe.of(recipe.system_name, recipe.system, graph), graph

    def _indexed(self) -> list[Stored]:
        """The recordings of the finished state, less those whose streams are damaged."""
        if not self.state:
            return []
        entries = [self._located(entry, self.state) for entry in entries_of(self.state.column)]
        sound = set(filter(self._is_sound, self.sizes))
        return [s for s in stored_in(self.sizes, entries) if s.slot.shard in sound]

    def _located(self, entry: Entry, state: State) -> Entry:
        """The entry with an absolute path, which follows its folder if that has moved."""
        old, new = (entry.clip_in(root) for root in (state.root, self.scope.root))
        is_gone = old != new and not (entry.digest and os.path.lexists(old.path))
        return replace(entry, clip=new if is_gone and os.path.lexists(new.path) else old)

    def _drafted(self) -> list[Stored]:
        """The recordings that an unfinished update encoded with the same tokenizers."""
        if not self.draft or not self.draft.recipe.encodes_as(self.recipe):
            self.draft = None
            return []
        shards = finished_shards(self.folder)
        self.shards.reserve(shards)
        self.sizes |= {shard: len(entries) for shard, entries in shards.items()}
        return [
            stored
            for shard in filter(self._is_sound, shards)
            for stored in stored_in({shard: self.sizes[shard]}, shards[shard])
        ]

    def _is_sound(self, shard: int) -> bool:
        try:
            self.shards.check(shard, self.sizes[shard])
        except InputError as error:
            log.warning(f"{error}. Its recordings are indexed again, if they are there")
            return False
        return True

    def _survey(self, found: Found, known: Sequence[Entry]) -> Survey:
        clips = [replace(clip, channel=self.channel) for clip in self.scope.named(found, known)]
        files = survey(clips, known, self.scope, self.options.threads, self.options.progress)
        for message in files.faults.values():
            self._fault(message)
        if not files.files:
            raise InputError(f"{self.scope.given}: none of the recordings could be read")
        return files

    def _refuse_other_recordings(self, changes: Changes) -> None:
        if not self.state or changes.unchanged or changes.copied:
            return
        old, new = self.state.root.resolve(), self.scope.root.resolve()
        if not (old.is_relative_to(new) or new.is_relative_to(old)):
            raise InputError(
                f"{self.folder}: is the index of {self.state.root}, and {self.scope.given} holds "
                "none of those recordings. Name a new folder for its index"
            )

    def _encode_as_needed(
        self, changes: Changes, files: Survey, drafted: Sequence[Stored]
    ) -> tuple[int, list[Stored]]:
        """The number of the models to use, and the files that have streams from those models."""
        if not self.state:
            return self._rebuild(changes, files, drafted)
        catalog = self.state.catalog
        try:
            catalog.recipe.check_code(self.graph)
            catalog.recipe.check_weights(self.graph)
            pipeline = self._pipeline(catalog.models)
        except DamageError as error:
            log.warning(f"{error}. Building the index afresh")
            return self._rebuild(changes, files, drafted)
        if not catalog.keeps_models and worth_learning_again(self.graph, changes):
            log.info("Most of the recordings are new, so the index is built afresh")
            try:
                return self._rebuild(changes, files, drafted)
            except _LostRecordingError:
                log.warning("That would lose a recording, so the index keeps its models")
                changes.to_encode += [entry for entry, _ in changes.resumed]
                changes.resumed, self.draft = [], None
        if changes.to_encode and not (self.draft and self.draft.models == catalog.models):
            self._begin(catalog.models)
        return catalog.models, changes.reused() + self._encode(changes.to_encode, pipeline)

    def _rebuild(
        self, changes: Changes, files: Survey, drafted: Sequence[Stored]
    ) -> tuple[int, list[Stored]]:
        """Encode all files with new models, which an unfinished update may have begun on."""
        self._refuse_loss(changes.kept)
        pipeline = self._drafted_pipeline(files, drafted)
        if not pipeline:
            pipeline, drafted = self._learn(files.files), ()
        assert self.draft
        learned = set(self.draft.learned_from)
        flagged = [replace(file, learned=file.clip.path in learned) for file in files.files]
        rest = diff((), drafted, files._replace(files=flagged), self.options.prune)
        recordings = rest.resumed + self._encode(rest.to_encode, pipeline)
        held = (*changes.unchanged, *changes.copied, *changes.replaced)
        self._refuse_loss([stored for stored in held if _path(stored) in self._failed])
        changes.kept = rest.kept
        return self.draft.models, recordings

    def _drafted_pipeline(self, files: Survey, drafted: Sequence[Stored]) -> Pipeline | None:
        """With the new models of an unfinished update, if they fit these files."""
        if not self.draft or not self.draft.learned_from:
            return None
        learned, rest = set(self.draft.learned_from), diff((), drafted, files, self.options.prune)
        entries = [replace(file, learned=file.clip.path in learned) for file in rest.to_encode]
        if heard_too_little(self.graph, entries + [e for e, _ in (*rest.resumed, *rest.kept)]):
            return None
        try:
            return self._pipeline(self.draft.models)
        except InputError as error:
            log.warning(f"{error}. Adapting afresh")
            return None

    def _learn(self, files: Sequence[Entry]) -> Pipeline:
        number = self.shards.new_number() if self.state or self.draft else 0
        self._begin(number)
        paths = model_paths(self.folder, self.graph, number)
        durations = {file.clip: file.duration for file in files}
        options = self.options
        pipeline = learn(
            self.graph, durations, paths, options.threads, options.progress, self._fail
        )
        self._begin(number, [file.clip.path for file in files])
        return pipeline

    def _begin(self, models: int, learned_from: Sequence[str] = ()) -> None:
        root = str(self.scope.root)
        self.draft = Draft(self.recipe, models, root, self.channel, list(learned_from))
        self.draft.begin(self.folder)

    def _pipeline(self, models: int) -> Pipeline:
        paths = model_paths(self.folder, self.graph, models)
        return Pipeline(self.graph, {name: load_model(path) for name, path in paths.items()})

    def _encode(self, files: Sequence[Entry], pipeline: Pipeline) -> list[Stored]:
        options = self.options
        files = [file for file in files if file.clip.path not in self._failed]
        encoded = encode(
            files, pipeline, self.shards, options.threads, options.progress, self._fail
        )
        self.sizes |= Counter(slot.shard for _, slot in encoded)
        return encoded

    def _refuse_loss(self, lost: Sequence[Stored]) -> None:
        if lost and not self.options.prune:
            raise _LostRecordingError(
                f"{self.folder}: building it afresh would lose {len(lost):,} recording(s) that "
                f"cannot be read now, such as {_path(lost[0])}. It is left as it was. Bring them "
                "back, or give --prune"
            )

    def _commit(self, recordings: Sequence[Stored], models: int) -> None:
        root, old = self.scope.root, self.state.catalog if self.state else None
        recordings = self.shards.tidied(recordings, self.sizes)
        recordings = [Stored(entry.relative_to(root), slot) for entry, slot in recordings]
        catalog = Catalog(
            self.recipe,
            str(root),
            seen_from(self.folder, root),
            self.channel,
            models=models,
            keeps_models=bool(old and old.keeps_models),
        )
        if self.state and self.state.holds(catalog, recordings):
            catalog = self.state.catalog
        else:
            catalog = self.shards.commit(catalog, recordings)
        if self.state:
            self.state.pin.release()
        self.shards.sweep(catalog)
        keep_up(self.shards, catalog, recordings, self.options.threads, self.options.progress)

    def _fail(self, clip: Clip, message: str) -> None:
        self._failed.add(clip.path)
        self._fault(message)

    def _fault(self, message: str) -> None:
        log.warning(f"Not indexed: {message}")
        self.summary.faults.append(message)


def _path(stored: Stored) -> str:
    return stored.entry.clip.path


def _tell_of_kept(kept: Sequence[Stored], files: Survey) -> None:
    by_cause: dict[Absence | None, list[str]] = {}
    for path in map(_path, kept):
        by_cause.setdefault(files.absent.get(path), []).append(path)
    for absence, paths in by_cause.items():
        cause = absence.value if absence else "unreadable as asked for"
        log.warning(
            f"{len(paths):,} recording(s) keep their streams, though they are {cause}, such as "
            f"{paths[0]}. --prune drops them"
        )
