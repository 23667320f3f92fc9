"""The costly part of an update: encoding new files or, with new models, all of them."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from qbe_py.audio.clip import Clip
from qbe_py.encoding.pipeline import Pipeline
from qbe_py.errors import DamageError, InputError
from qbe_py.index.catalog import Catalog, model_paths
from qbe_py.index.changes import Changes, diff
from qbe_py.index.draft import Draft
from qbe_py.index.encoding import encode
from qbe_py.index.entries import Entry
from qbe_py.index.learning import heard_too_little, learn, worth_learning_again
from qbe_py.index.options import Options
from qbe_py.index.shards import Shards, Stored
from qbe_py.index.survey import Survey
from qbe_py.store.models import load_model
from qbe_py.tokenizers.graph import Graph

log = logging.getLogger(__name__)


class Outcome(NamedTuple):
    """Recordings whose streams all come from one set of models."""

    models: int
    files: list[Stored]
    """Those whose files were found, and could be used."""
    kept: list[Stored]
    """The others that stay."""


class _LossError(InputError):
    """Building afresh would lose a recording that the index holds."""


@dataclass
class Drafter:
    shards: Shards
    graph: Graph
    options: Options
    blank: Draft
    """What a draft of this update says, but for its models."""
    draft: Draft | None
    """The draft that is in the folder."""
    drafted: Sequence[Stored]
    faults: dict[str, str] = field(default_factory=dict)
    """The message for each file that could not be encoded, by its path."""

    def carry_out(self, changes: Changes, found: Survey, finished: Catalog | None) -> Outcome:
        """Encode as little as gives every file streams that can be searched together."""
        if not finished:
            return self._rebuild(changes, found, is_first=True)
        try:
            finished.recipe.check_code(self.graph)
            finished.recipe.check_weights(self.graph)
            pipeline = self._pipeline(finished.models)
        except DamageError as error:
            log.warning(f"{error}. Building the index afresh")
            return self._rebuild(changes, found)
        if self.drafted and self.draft and self.draft.models != finished.models:
            log.info("Going on with building the index afresh")
            return self._rebuild(changes, found)
        if not finished.keeps_models and worth_learning_again(self.graph, changes):
            log.info("Most of the recordings are new, so the index is built afresh")
            try:
                return self._rebuild(changes, found)
            except _LossError:
                log.warning("That would lose a recording, so the index keeps its models")
        return self._extend(changes, finished.models, pipeline)

    def _extend(self, changes: Changes, models: int, pipeline: Pipeline) -> Outcome:
        """Encode the new and changed files with the models that the index has."""
        if changes.to_encode and not (self.draft and self.draft.models == models):
            self._begin(models)
        files = changes.reused() + self._encode(changes.to_encode, pipeline)
        unreplaced = [] if self.options.prune else self._failed(changes.replaced)
        return Outcome(models, files, changes.kept + unreplaced)

    def _rebuild(self, changes: Changes, found: Survey, is_first: bool = False) -> Outcome:
        """Encode all files with new models, which an unfinished update may have begun on."""
        rest = diff((), self.drafted, found, self.options.prune)
        if pipeline := self._drafted_pipeline(rest):
            redone = {entry.clip.path for entry, _ in rest.kept}
            self._refuse_loss([s for s in changes.kept if s.entry.clip.path not in redone])
        else:
            self._refuse_loss(changes.kept)
            rest = diff((), (), found, self.options.prune)
            pipeline = self._learn(found.files, 0 if is_first else self.shards.new_number())
        assert self.draft
        files = rest.resumed + self._encode(self._with_learned(rest.to_encode), pipeline)
        self._refuse_loss(self._failed([*changes.unchanged, *changes.copied, *changes.replaced]))
        return Outcome(self.draft.models, files, rest.kept)

    def _drafted_pipeline(self, rest: Changes) -> Pipeline | None:
        """A pipeline with the new models of an unfinished update, if they still fit the files."""
        if not self.draft or not self.draft.learned_from:
            return None
        done = [entry for entry, _ in (*rest.resumed, *rest.kept)]
        if heard_too_little(self.graph, done + self._with_learned(rest.to_encode)):
            return None
        try:
            return self._pipeline(self.draft.models)
        except DamageError as error:
            log.warning(f"{error}. Adapting afresh")
            return None

    def _with_learned(self, files: Sequence[Entry]) -> list[Entry]:
        """The files, each noting whether the draft's models could draw on it."""
        learned = set(self.draft.learned_from if self.draft else ())
        return [replace(file, learned=file.clip.path in learned) for file in files]

    def _learn(self, files: Sequence[Entry], models: int) -> Pipeline:
        self._begin(models)
        paths = model_paths(self.shards.folder, self.graph, models)
        durations = {file.clip: file.duration for file in files}
        pipeline = learn(self.graph, durations, paths, self.options, self._note_fault)
        self._begin(models, [file.clip.path for file in files])
        return pipeline

    def _begin(self, models: int, learned_from: Sequence[str] = ()) -> None:
        self.draft = replace(self.blank, models=models, learned_from=list(learned_from))
        self.draft.begin(self.shards.folder)

    def _pipeline(self, models: int) -> Pipeline:
        paths = model_paths(self.shards.folder, self.graph, models)
        return Pipeline(self.graph, {name: load_model(path) for name, path in paths.items()})

    def _encode(self, files: Sequence[Entry], pipeline: Pipeline) -> list[Stored]:
        usable = [file for file in files if file.clip.path not in self.faults]
        return encode(usable, pipeline, self.shards, self.options, self._note_fault)

    def _failed(self, recordings: Sequence[Stored]) -> list[Stored]:
        return [stored for stored in recordings if stored.entry.clip.path in self.faults]

    def _refuse_loss(self, lost: Sequence[Stored]) -> None:
        if lost and not self.options.prune:
            raise _LossError(
                f"{self.shards.folder}: building it afresh would lose {len(lost):,} recording(s) "
                f"that cannot be read now, such as {lost[0].entry.clip.path}. It is left as it "
                "was. Bring them back, or give --prune"
            )

    def _note_fault(self, clip: Clip, message: str) -> None:
        log.warning(f"Not indexed: {message}")
        self.faults[clip.path] = message
