"""Word times from transcribed sentences, in a language that nothing was trained on.

Sentences are first aligned with their synthetic words as these are. The aligned frames then teach
how synthetic sounds differ from this language's real ones, and the sentences are aligned again.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from qbe_py.alignment.lexicon import Lexicon
from qbe_py.alignment.locating import locate
from qbe_py.alignment.passages import Line, Passage
from qbe_py.alignment.path import Fit, Sound, fit_words
from qbe_py.alignment.regression import Pairing, Sums, sums_of
from qbe_py.arrays import Floats, Ints
from qbe_py.audio.clip import Clip
from qbe_py.errors import InputError
from qbe_py.faults import OnFault, report
from qbe_py.parallel import ordered_map
from qbe_py.spelling.speakers import Said

MOST_LEARNED_TYPES = 1500
MOST_LEARNED_TOKENS = 5000
"""About half an hour of speech."""
_BATCH_WORDS = 3000
_LONGEST_AT_ONCE_SECONDS = 60
_SLACK_SECONDS = 0.5
"""A line that was located roughly is aligned with this much more speech on each side."""
_LEAST_MARGIN = 0.035
_LEAST_SHARE = 0.25
"""A line matches if its margin over chance reaches _LEAST_MARGIN, and this share of the usual."""
_LEAST_USUAL_MARGIN = 0.12

Times = Floats
"""(words, 3) start and end in seconds of the file, and confidence.

They are NaN in a line that is left out, and there are none if the audio could not be read.
"""


class Lesson(NamedTuple):
    """What some transcripts teach."""

    weights: Floats | None
    """None if no sentence matched its audio."""
    usual_margin: float
    """Of a sentence that was not learned from."""


class _Cut(NamedTuple):
    """A line, and the speech in which it is expected."""

    line: Line
    words: Sequence[str]
    first_frame: int
    speech: Floats


class Aligner:
    def __init__(self, lexicon: Lexicon, listen: Callable[[Clip], Floats]) -> None:
        """`listen` gives a clip's unit vectors, or raises InputError."""
        self._lexicon, self._listen = lexicon, listen
        self._rate, self._threads = lexicon.speakers.embedding.rate, lexicon.speakers.threads

    def learn(
        self, passages: Sequence[Passage], on_fault: OnFault
    ) -> tuple[Lesson, dict[int, Times]]:
        """Learn from a bounded sample of the passages. Gives those passages' times too."""
        numbers = _sample(passages)
        sample = [passages[number] for number in numbers]
        speech = self._speech(sample, on_fault)
        said = self._lexicon.say(word for passage in sample for word in passage.words)
        unlearned = _sounds(said, None)
        cuts = [
            cut
            for passage, own in zip(sample, speech, strict=True)
            for cut in self._cuts(passage, own, unlearned)
        ]
        lesson = self._lesson(cuts, said, [fit_words(c.speech, _of(c, unlearned)) for c in cuts])
        times = self._times(sample, speech, _sounds(said, lesson.weights), lesson)
        return lesson, dict(zip(numbers, times, strict=True))

    def align(
        self, passages: Sequence[Passage], lesson: Lesson, on_fault: OnFault
    ) -> Iterator[Times]:
        """Each passage's times. A batch at a time, so that memory stays bounded."""
        batch_of = np.cumsum([len(passage.words) for passage in passages]) // _BATCH_WORDS
        for number in np.unique(batch_of):
            batch = [passages[at] for at in np.flatnonzero(batch_of == number).tolist()]
            sounds = self._lexicon.sounds((w for p in batch for w in p.words), lesson.weights)
            yield from self._times(batch, self._speech(batch, on_fault), sounds, lesson)

    def left_out(self, passage: Passage, times: Times) -> Iterator[str]:
        """A message for each line that has no times."""
        for line in passage.lines:
            if np.isnan(times[line.words]).any():
                cause = self._lexicon.fault(passage.words[line.words])
                yield f"{line.where}: {cause or 'does not match its audio'}"

    def _speech(self, passages: Sequence[Passage], on_fault: OnFault) -> list[Floats | None]:
        def listen(passage: Passage) -> Floats | InputError:
            try:
                return self._listen(passage.clip).astype(np.float16)
            except InputError as fault:
                return InputError(f"{passage.lines[0].where}: {fault}")

        heard = list(ordered_map(listen, passages, self._threads))
        for fault in heard:
            if isinstance(fault, InputError):
                report(fault, on_fault)
        return [None if isinstance(own, InputError) else own for own in heard]

    def _cuts(
        self, passage: Passage, speech: Floats | None, sounds: Mapping[str, Sound]
    ) -> Iterator[_Cut]:
        """The lines that can be pronounced and found."""
        if speech is None:
            return
        spans = np.tile([0.0, len(speech)], (len(passage.words), 1))
        if len(passage.lines) > 1 or len(speech) > _LONGEST_AT_ONCE_SECONDS * self._rate:
            spans = locate(speech, [sounds[word] for word in passage.words])
        slack = _SLACK_SECONDS * self._rate
        for line in passage.lines:
            words, own = passage.words[line.words], spans[line.words]
            if np.isnan(own).any() or self._lexicon.fault(words):
                continue
            # The slack stops at the neighbouring words.
            before = np.nanmax([0, *spans[: line.words.start][-1:, 1]])
            after = np.nanmin([len(speech), *spans[line.words.stop :][:1, 0]])
            start, end = int(max(own[0, 0] - slack, before)), int(min(own[-1, 1] + slack, after))
            if end - start >= len(words):
                yield _Cut(line, words, start, speech[start:end].astype(np.float32))

    def _lesson(
        self, cuts: Sequence[_Cut], said: Mapping[str, Said | None], fits: list[Fit]
    ) -> Lesson:
        """Each half of the lines is judged by what the other half teaches.

        A rare word's sound is learned from its own sentence, which would then match right or wrong.
        """
        if not cuts:
            return Lesson(None, _LEAST_USUAL_MARGIN)
        halves = range(0, len(cuts), 2), range(1, len(cuts), 2)
        width = next(word for word in said.values() if word).inputs.shape[1]

        def taught_by(numbers: Sequence[int]) -> Sums:
            usual = _usual_margin(fits)
            pairings = (
                Pairing([said[word] for word in cuts[k].words], cuts[k].speech, fits[k].path)
                for k in numbers
                if _matches(fits[k], usual)
            )
            return sums_of(pairings, width, cuts[0].speech.shape[1])

        weights = list(ordered_map(lambda half: taught_by(half).weights(), halves, self._threads))
        for half, of_the_other in zip(halves, weights[::-1], strict=True):
            sounds = _sounds({w: said[w] for k in half for w in cuts[k].words}, of_the_other)
            for k in half:
                fits[k] = fit_words(cuts[k].speech, _of(cuts[k], sounds))
        usual = _usual_margin(fits)
        if not any(_matches(fit, usual) for fit in fits):
            return Lesson(None, usual)
        return Lesson(Sums.plus(*ordered_map(taught_by, halves, self._threads)).weights(), usual)

    def _times(
        self,
        passages: Sequence[Passage],
        speech: Sequence[Floats | None],
        sounds: Mapping[str, Sound],
        lesson: Lesson,
    ) -> Iterator[Times]:
        for passage, own in zip(passages, speech, strict=True):
            times = np.full((0 if own is None else len(passage.words), 3), np.nan)
            for cut in self._cuts(passage, own, sounds):
                fit = fit_words(cut.speech, _of(cut, sounds))
                if _matches(fit, lesson.usual_margin):
                    frames = cut.first_frame + _lasting(fit.path.spans(), len(cut.speech))
                    confidence = (fit.path.word_similarities() - fit.chance) / lesson.usual_margin
                    seconds = (passage.clip.start + frames / self._rate).clip(
                        max=passage.clip.end or np.inf
                    )
                    times[cut.line.words] = np.column_stack([seconds, confidence.clip(0, 1)])
            yield times


def _sample(passages: Sequence[Passage]) -> list[int]:
    """The numbers of random passages, as many as are worth learning from."""
    chosen, types, tokens = [], set[str](), 0
    for number in np.random.default_rng(0).permutation(len(passages)).tolist():
        chosen.append(number)
        types.update(passages[number].words)
        tokens += len(passages[number].words)
        if len(types) >= MOST_LEARNED_TYPES or tokens >= MOST_LEARNED_TOKENS:
            break
    return sorted(chosen)


def _sounds(said: Mapping[str, Said | None], weights: Floats | None) -> dict[str, Sound]:
    return {word: own and own.sound(weights) for word, own in said.items()}


def _of(cut: _Cut, sounds: Mapping[str, Sound]) -> list[Sound]:
    return [sounds[word] for word in cut.words]


def _usual_margin(fits: Sequence[Fit]) -> float:
    return max(_LEAST_USUAL_MARGIN, float(np.median([fit.margin for fit in fits])))


def _matches(fit: Fit, usual_margin: float) -> bool:
    return fit.margin >= max(_LEAST_MARGIN, _LEAST_SHARE * usual_margin)


def _lasting(spans: Ints, frames: int) -> Ints:
    """The spans, moved as little as gives each word a frame of its own among `frames`."""
    before = (np.arange(spans.size) + 1) // 2
    slack = np.maximum.accumulate(spans.ravel() - before).clip(max=frames - len(spans))
    return (slack + before).reshape(-1, 2)
