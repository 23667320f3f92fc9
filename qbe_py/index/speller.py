"""From spellings to templates, for one archive and system."""

import logging
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from qbe_py.alignment.aligner import Aligner
from qbe_py.alignment.learning import Learned
from qbe_py.alignment.lexicon import Lexicon
from qbe_py.alignment.passages import passages_of
from qbe_py.alignment.transcripts import Sentence, read_transcripts
from qbe_py.arrays import Floats
from qbe_py.audio.clip import Clip, Query
from qbe_py.encoding.examples import in_context
from qbe_py.encoding.pipeline import Pipeline
from qbe_py.encoding.windows import duration_of, windows
from qbe_py.errors import InputError
from qbe_py.faults import OnFault, report
from qbe_py.matching.frames import Frames
from qbe_py.search.archive import Archive
from qbe_py.search.preparation import Spelled, cropped
from qbe_py.search.system import System
from qbe_py.search.templates import Matcher, Template, blend
from qbe_py.spelling.cache import Cache, identity_of
from qbe_py.spelling.embedding import Embedding, Streams
from qbe_py.spelling.options import SpellingOptions
from qbe_py.spelling.pronunciation import Pronouncer, Pronunciation, is_numbered
from qbe_py.spelling.speakers import SPEAKERS, Calibration, Said, Speakers, calibrate

log = logging.getLogger(__name__)

_UNLEARNED_WEIGHT = 0.45
_LEARNED_WEIGHT = 1.0
"""A synthetic reading counts as so many spoken examples, without transcripts and with them."""
_MOST_NAMED = 5


class Speller:
    """Nothing is read, synthesised or learned until a spelling needs it."""

    def __init__(
        self,
        archive: Archive,
        system: System,
        pipeline: Pipeline,
        options: SpellingOptions,
        cache: Path | None,
        threads: int,
        on_fault: OnFault,
    ) -> None:
        """What is learned is kept in the folder `cache`."""
        self._archive, self._system, self._options = archive, system, options
        self._threads, self._on_fault = threads, on_fault
        self._embedding, self._matcher = (
            Embedding(pipeline, system.streams),
            Matcher(archive, system),
        )
        self._pronouncer = Pronouncer(options.language, options.respellings)
        self._cache = Cache(cache, identity_of(pipeline, system.streams))

    def spell(self, queries: Sequence[Query]) -> list[Spelled | None]:
        """What each query's spelling adds to it, if anything.

        A spelling that cannot be read is a fault, unless its query has sounds to go on with.
        """
        readings = self._readings(queries)
        distinct = list({word: None for reading in readings for word in reading})
        if not distinct:
            return [None] * len(queries)
        voices = [
            dict(zip(distinct, self._speakers.say(distinct, speaker), strict=True))
            for speaker in range(len(SPEAKERS))
        ]
        return [
            self._spelled(query.spelling, [[voice[word] for word in reading] for voice in voices])
            if reading
            else None
            for query, reading in zip(queries, readings, strict=True)
        ]

    def _readings(self, queries: Sequence[Query]) -> list[list[Pronunciation]]:
        """How each spelling is said. It has no words if it is not to be used."""
        pronouncer = self._pronouncer
        names = [
            query.spelling
            for query in queries
            if self._has_sounds(query) and is_numbered(pronouncer.respelled(query.spelling))
        ]
        if names:
            log.warning(f"Taken for names, and searched for by sound alone: {_some(names)}")
        found = pronouncer.read([query.spelling for query in queries if query.spelling])
        readings = []
        for query in queries:
            reading = found.get(query.spelling, [])
            if self._has_sounds(query) and query.spelling in names:
                reading = []
            elif isinstance(reading, InputError):
                self._unreadable(query, reading)
                reading = []
            readings.append(reading)
        if unusual := [word.ipa for reading in readings for word in reading if word.by_letter]:
            log.warning(
                f"The voice {pronouncer.language} would have spelled these out, so their letters "
                f"were read as IPA: {_some(unusual)}"
            )
        return readings

    def _has_sounds(self, query: Query) -> bool:
        return bool(query.right or (query.examples and self._system.given != "typed"))

    def _unreadable(self, query: Query, cause: InputError) -> None:
        if self._has_sounds(query):
            log.warning(f"'{query.name}' is searched for by sound alone: {cause}")
        else:
            report(InputError(f"query '{query.name[:60]}': {cause}"), self._on_fault)

    def _spelled(self, spelling: str, readings: Sequence[Sequence[Said]]) -> Spelled:
        """The speakers' readings of a term, averaged, and its real examples if it has any."""
        learned, matcher = self._learned, self._matcher
        weights = learned.lesson.weights if learned else None
        synthetic = matcher.merged([self._template(words, weights) for words in readings])
        if not learned:
            return Spelled(spelling, self._embedding.naturalised(synthetic), _UNLEARNED_WEIGHT)
        spans = learned.examples(self._pronouncer.words(spelling))
        examples = (streams for span in spans for streams in self._example(span))
        real = [cropped(streams, self._archive, self._system.crop) for streams in examples]
        if not real:
            return Spelled(spelling, synthetic, _LEARNED_WEIGHT)
        log.info(f"'{spelling}' has {len(real)} example(s) in the transcripts")
        axis, shares = matcher.merged(real), np.array([len(real), _LEARNED_WEIGHT])
        template = blend([matcher.warped(one, axis) for one in (axis, synthetic)], shares, axis)
        places = [place for span in spans for place in self._archive.places_of(span)]
        return Spelled(spelling, template, float(shares.sum()), places)

    def _template(self, words: Sequence[Said], weights: Floats | None) -> Template:
        each = [self._embedding.with_vectors(word.streams, word.sound(weights)) for word in words]
        joined = {name: Frames.concatenate([word[name] for word in each]) for name in each[0]}
        # No neighbouring sound leaks into the ends of a synthetic word.
        return cropped(joined, self._archive, self._system.crop / 2)

    def _example(self, span: Clip) -> list[Streams]:
        """A word of the transcripts as it sounds in its sentence, unless that cannot be read."""
        try:
            return [self._stored(span) or self._embedding.listen([in_context(span)])]
        except InputError as fault:
            report(fault, self._on_fault)
            return []

    def _sentence(self, clip: Clip) -> Floats:
        streams = self._stored(clip) or self._embedding.listen(windows(clip, duration_of(clip)))
        return self._embedding.vectors(streams)

    def _stored(self, clip: Clip) -> Streams | None:
        """The archive's own frames of a clip, if one of its recordings holds all of it."""
        places = self._archive.places_of(clip)
        recording = self._archive.recordings.clip(places[0].recording) if places else None
        if not recording or recording.start > clip.start:
            return None
        if recording.end is not None and (clip.end is None or clip.end > recording.end):
            return None
        return self._archive.frames_at(places[0])

    @cached_property
    def sentences(self) -> list[Sentence]:
        paths, tier = self._options.transcript_paths(), self._options.transcript_tier
        recordings = self._archive.recordings
        return read_transcripts(paths, tier, recordings, self._on_fault) if paths else []

    @cached_property
    def _speakers(self) -> Speakers:
        arrays = self._cache.get(
            "speakers", SPEAKERS, lambda: calibrate(self._embedding, self._threads)._asdict()
        )
        return Speakers(self._embedding, Calibration(**arrays), self._threads)

    @cached_property
    def _learned(self) -> Learned | None:
        options, pronouncer = self._options, self._pronouncer
        if not options.transcripts:
            return None
        if not self._embedding.cosine:
            raise InputError(
                "this system cannot learn from transcripts, since none of its streams is cosine. "
                "Use neural or light"
            )
        aligner = Aligner(Lexicon(self._speakers, pronouncer), self._sentence)
        reading = pronouncer.language, pronouncer.respellings.rules, SPEAKERS
        return Learned(aligner, passages_of(self.sentences), self._cache, reading, self._on_fault)


def _some(words: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(words))
    more = f" and {len(distinct) - _MOST_NAMED:,} more" * (len(distinct) > _MOST_NAMED)
    return ", ".join(distinct[:_MOST_NAMED]) + more
