"""Encoding all that a query may be given by: spoken examples, a spelling and marks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from qbe_py.audio.clip import Clip, Query
from qbe_py.encoding.examples import Example
from qbe_py.encoding.pipeline import Pipeline
from qbe_py.errors import InputError
from qbe_py.faults import OnFault, report
from qbe_py.files import cache_folder
from qbe_py.index.requests import is_named_after
from qbe_py.parallel import ordered_map
from qbe_py.search.archive import Archive
from qbe_py.search.preparation import EncodedExample, EncodedQuery, Spelled
from qbe_py.search.system import System
from qbe_py.spelling.options import SpellingOptions

if TYPE_CHECKING:
    from qbe_py.index.speller import Speller


class _Heard(NamedTuple):
    """A query less the clips that cannot be used, and the frames of the others."""

    query: Query
    encoded: EncodedQuery
    faults: list[InputError]


@dataclass(frozen=True)
class QueryEncoder:
    archive: Archive
    system: System
    pipeline: Pipeline
    options: SpellingOptions
    in_memory: Mapping[Clip, Example]
    threads: int
    on_fault: OnFault

    def encode(self, queries: Sequence[Query]) -> list[tuple[Query, EncodedQuery]]:
        """The queries that can be searched for, each as far as it is used, and its frames."""
        self.pipeline.load(self.system.streams)
        heard = list(ordered_map(self._hear, queries, self.threads))
        for fault in (fault for own in heard for fault in own.faults):
            report(fault, self.on_fault)
        spelled = self._spell([own.query for own in heard])
        return [
            (query if typed else replace(query, spelling=""), encoded._replace(spelled=typed))
            for (query, encoded, _), typed in zip(heard, spelled, strict=True)
            if encoded.examples or encoded.right or typed
        ]

    def _spell(self, queries: Sequence[Query]) -> Sequence[Spelled | None]:
        if self.system.given != "spoken" and any(query.spelling for query in queries):
            return self._speller.spell(queries)
        return [None] * len(queries)

    @cached_property
    def _speller(self) -> "Speller":
        from qbe_py.index.speller import Speller

        cache = cache_folder() / "spelling"
        return Speller(
            self.archive,
            self.system,
            self.pipeline,
            self.options,
            cache,
            self.threads,
            self.on_fault,
        )

    def _hear(self, query: Query) -> _Heard:
        faults = []

        def usable(clips: Sequence[Clip], marked: bool) -> dict[Clip, list[EncodedExample]]:
            encoded = {}
            for clip in clips:
                try:
                    encoded[clip] = [self._mark(clip)] if marked else self._takes(clip)
                except InputError as fault:
                    faults.append(_naming(query, clip, fault))
            return encoded

        given = self.system.given
        examples = usable(() if given == "typed" else query.examples, marked=False)
        right, wrong = usable(query.right, marked=True), usable(query.wrong, marked=True)
        if not (examples or right or faults or (query.spelling and given != "spoken")):
            wanted = {"all": "example or spelling", "spoken": "spoken example", "typed": "spelling"}
            faults.append(InputError(f"query '{query.name}': it has no {wanted[given]}"))
        return _Heard(
            replace(query, examples=tuple(examples), right=tuple(right), wrong=tuple(wrong)),
            EncodedQuery(_all(examples), None, _all(right), _all(wrong)),
            faults,
        )

    def _takes(self, clip: Clip) -> list[EncodedExample]:
        example = self.in_memory.get(clip) or Example.read(clip)
        return [self._encoded(take) for take in example.takes(self.system.trim)]

    def _mark(self, clip: Clip) -> EncodedExample:
        """A mark in the archive needs no audio. One elsewhere is heard as an example is."""
        if not (places := self.archive.places_of(clip)):
            return self._takes(clip)[0]._replace(clip=clip)
        return EncodedExample(clip, self.archive.frames_at(places[0]))

    def _encoded(self, take: Example) -> EncodedExample:
        streams = take.encode(self.pipeline, self.system.streams)
        frames = {name: stream.frames for name, stream in streams.items()}
        return EncodedExample(take.clip, frames)


def _naming(query: Query, clip: Clip, fault: InputError) -> InputError:
    """The fault with its query's name, unless that only repeats the file's."""
    return fault if is_named_after(query, clip) else InputError(f"'{query.name}': {fault}")


def _all(encoded: Mapping[Clip, Sequence[EncodedExample]]) -> list[EncodedExample]:
    return [example for own in encoded.values() for example in own]
