"""Bringing an index up to date: survey the files, work out the changes, encode, and commit."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from qbe_py.audio.discover import Found, discover, require_clips
from qbe_py.errors import InputError
from qbe_py.index import locks
from qbe_py.index.catalog import DRAFT, Catalog, is_index, seen_from
from qbe_py.index.changes import Changes, diff, with_distinct_names
from qbe_py.index.draft import Draft, has_shards
from qbe_py.index.drafting import Drafter, Outcome
from qbe_py.index.entries import Entry, entries_of
from qbe_py.index.holdings import read_holdings
from qbe_py.index.options import Options, channel_number
from qbe_py.index.recipe import Recipe
from qbe_py.index.shards import Shards, Stored, stored_in
from qbe_py.index.state import load_state
from qbe_py.index.summary import Summary
from qbe_py.index.survey import Absence, Scope, Survey, survey
from qbe_py.index.upkeep import keep_up
from qbe_py.tokenizers.graph import Graph

log = logging.getLogger(__name__)


def update(audio: Path, folder: Path, options: Options) -> Summary:
    """Make `folder` the index of the recordings in `audio`, in one step at the end."""
    found = discover(audio)
    require_clips(found, audio)
    if not is_index(folder):
        if folder.exists() and (not folder.is_dir() or _holds_files(folder)):
            raise InputError(f"{folder}: exists and is not an index. Name a new or empty folder")
        options.choice.new_recipe()  # Refused before a folder is made for it.
    with locks.writing(folder):
        return _Update(folder, options).run(audio, found)


def update_in_place(folder: Path, options: Options) -> Summary:
    """Update an index from the folder that it remembers or, if that is away, from itself alone."""
    with locks.writing(folder):
        work = _Update(folder, options)
        if work.root and work.root.is_dir() and (found := discover(work.root)).clips:
            return work.run(work.root, found)
        return work.run_without_recordings()


def _holds_files(folder: Path) -> bool:
    """Whether it holds more than the empty folder of a draft, which a kill may leave."""
    draft = (folder / DRAFT).parent
    return any(path != draft or any(path.glob("[!.]*")) for path in folder.glob("[!.]*"))


class _Update:
    """Until the commit, every entry's path is absolute."""

    def __init__(self, folder: Path, options: Options) -> None:
        self.folder, self.options = folder, options
        self.state, self.draft = load_state(folder), Draft.load(folder)
        self.finished = self.state.catalog if self.state else None
        self.root: Path | None = None
        self.channel: int | None = None
        if self.state:
            self.root, self.channel = self.state.root, self.state.catalog.channel
        elif self.draft:
            self.root, self.channel = Path(self.draft.audio), self.draft.channel
        if options.channel:
            self.channel = channel_number(options.channel)

    def run(self, audio: Path, found: Found) -> Summary:
        options, scope = self.options, Scope.of(audio, None if self.options.prune else self.root)
        recipe, graph = self._recipe()
        log.info(f"System: {recipe.system_name}")
        shards = Shards(self.folder, recipe.system.streams)
        draft = self.draft if self.draft and self.draft.recipe.encodes_as(recipe) else None
        held = read_holdings(shards, self.state, draft, scope.root)

        files = self._survey(found, scope, held.known)
        if not options.prune:
            files = files.with_untouched(held.known)
        is_rebuilding = draft and self.finished and draft.models != self.finished.models
        changes = diff(held.indexed, () if is_rebuilding else held.drafted, files, options.prune)
        if self.root and held.known:
            self._refuse_other_recordings(self.root, scope, changes, files)

        blank = Draft(recipe, 0, str(scope.root), self.channel)
        drafter = Drafter(shards, graph, options, blank, draft, held.drafted)
        outcome = _with_absent_as_kept(drafter.carry_out(changes, files, self.finished), files)
        _require(outcome.files, scope)
        self._commit(shards, recipe, scope.root, outcome)

        _tell_of_kept(outcome.kept, files)
        faults = [*files.faults.values(), *drafter.faults.values()]
        summary = Summary(faults=faults, kept=len(outcome.kept), passed_over=found.passed_over)
        summary.rebuilt = bool(self.finished and self.finished.models != outcome.models)
        summary.count(changes, [entry for entry, _ in outcome.files])
        return summary

    def run_without_recordings(self) -> Summary:
        state, options = self.state, self.options
        if not state or not state.complete or options.prune or options.channel:
            raise InputError(f"{self.folder}: this needs its recordings. Give their folder first")
        log.warning(f"{state.root} is out of reach, so its recordings keep their streams")
        recordings = stored_in(state.catalog.shards, entries_of(state.column))
        state.pin.release()
        if not self.draft:  # Packing would delete its work.
            shards = Shards(self.folder, state.catalog.recipe.system.streams)
            keep_up(shards, state.catalog, recordings, options)
        return Summary(kept=len(recordings))

    def _recipe(self) -> tuple[Recipe, Graph]:
        """The index's own tokenizers or, while it holds nothing, those that are asked for."""
        choice = self.options.choice
        stored = self.finished.recipe if self.finished else None
        is_asked_for = choice.system_name or choice.config_path
        if not stored and self.draft and (has_shards(self.folder) or not is_asked_for):
            stored = self.draft.recipe
        if not stored:
            return choice.new_recipe()
        recipe, graph = choice.applied_to(stored, self.folder)
        return Recipe.of(recipe.system_name, recipe.system, graph), graph

    def _survey(self, found: Found, scope: Scope, known: Sequence[Entry]) -> Survey:
        clips = [replace(clip, channel=self.channel) for clip in scope.named(found, known)]
        files = survey(clips, known, scope, self.options.threads, self.options.progress)
        for place, cause in found.unreadable.items():
            path = str(scope.given / place)
            files.faults[path] = f"{path}: cannot be read: {cause}"
        for message in files.faults.values():
            log.warning(f"Not indexed: {message}")
        _require(files.files, scope)
        return files

    def _refuse_other_recordings(
        self, root: Path, scope: Scope, changes: Changes, files: Survey
    ) -> None:
        """Raise unless what was given is part of the index's `root`, or holds it or a copy."""
        old, new = root.resolve(), scope.root.resolve()
        if new.is_relative_to(old) or (old.is_relative_to(new) and scope.given.is_dir()):
            return
        if all(entry.clip.path in files.absent for entry, _ in changes.reused()):
            raise InputError(
                f"{self.folder}: is the index of {root}, and {scope.given} holds none "
                "of those recordings. Name a new folder for its index"
            )

    def _commit(self, shards: Shards, recipe: Recipe, root: Path, outcome: Outcome) -> None:
        recordings = shards.tidied(with_distinct_names(outcome.files, outcome.kept))
        recordings = [Stored(entry.relative_to(root), slot) for entry, slot in recordings]
        catalog = Catalog(
            recipe,
            str(root),
            seen_from(self.folder, root),
            self.channel,
            models=outcome.models,
            keeps_models=bool(self.finished and self.finished.keeps_models),
        )
        if self.state and self.state.holds(catalog, recordings):
            catalog = self.state.catalog
        else:
            catalog = shards.commit(catalog, recordings)
        if self.state:
            self.state.pin.release()
        shards.sweep(catalog)
        keep_up(shards, catalog, recordings, self.options)


def _require(files: Sequence[object], scope: Scope) -> None:
    if not files:
        raise InputError(f"{scope.given}: none of the recordings could be read")


def _with_absent_as_kept(outcome: Outcome, files: Survey) -> Outcome:
    """Recordings that were not given count as kept, even if they were encoded again."""
    given = [stored for stored in outcome.files if stored.entry.clip.path not in files.absent]
    others = [stored for stored in outcome.files if stored.entry.clip.path in files.absent]
    return Outcome(outcome.models, given, outcome.kept + others)


def _tell_of_kept(kept: Sequence[Stored], files: Survey) -> None:
    by_cause: dict[Absence | None, list[str]] = defaultdict(list)
    for entry, _ in kept:
        by_cause[files.absent.get(entry.clip.path)].append(entry.clip.path)
    for absence, paths in by_cause.items():
        cause = absence.value if absence else "not readable as asked"
        log.warning(
            f"{len(paths):,} recording(s) keep their streams, though they are {cause}, such as "
            f"{paths[0]}. --prune drops them"
        )
