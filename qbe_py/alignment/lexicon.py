"""The synthetic sound of each word of a transcript, made once."""

import logging
import zlib
from collections.abc import Iterable, Sequence

from qbe_py.alignment.path import Sound
from qbe_py.arrays import Floats
from qbe_py.errors import InputError
from qbe_py.spelling.pronunciation import Pronouncer, Pronunciation
from qbe_py.spelling.speakers import SPEAKERS, Said, Speakers

log = logging.getLogger(__name__)

_MOST_KEPT = 4000
"""Words. Each takes about 130 kB with `neural`."""


class Lexicon:
    """The speakers share the words out, so that what is learned holds for each of them."""

    def __init__(self, speakers: Speakers, pronouncer: Pronouncer) -> None:
        self.speakers, self._pronouncer = speakers, pronouncer
        self._pronunciations: dict[str, Pronunciation | InputError] = {}
        self._said: dict[Pronunciation, Said] = {}

    def say(self, words: Iterable[str]) -> dict[str, Said | None]:
        """The words as they are said, or None for those that cannot be pronounced."""
        wanted = list(dict.fromkeys(words))
        self._pronounce([word for word in wanted if word not in self._pronunciations])
        readable = {
            word: own
            for word in wanted
            if isinstance(own := self._pronunciations[word], Pronunciation)
        }
        # Taken out and put back, so that those used longest ago come first.
        said = {own: self._said.pop(own) for own in readable.values() if own in self._said}
        new = [own for own in dict.fromkeys(readable.values()) if own not in said]
        for speaker in range(len(SPEAKERS)):
            share = [own for own in new if zlib.crc32(own.text.encode()) % len(SPEAKERS) == speaker]
            said |= zip(share, self.speakers.say(share, speaker), strict=True)
        self._said = dict(list((self._said | said).items())[-_MOST_KEPT:])
        return {word: said[readable[word]] if word in readable else None for word in wanted}

    def sounds(self, words: Iterable[str], weights: Floats | None) -> dict[str, Sound]:
        return {word: said and said.sound(weights) for word, said in self.say(words).items()}

    def fault(self, words: Sequence[str]) -> InputError | None:
        """Why a sentence cannot be aligned, if half of its words cannot be pronounced."""
        self._pronounce([word for word in words if word not in self._pronunciations])
        faults = [
            own for word in words if isinstance(own := self._pronunciations[word], InputError)
        ]
        return faults[0] if 2 * len(faults) >= len(words) else None

    def _pronounce(self, words: Sequence[str]) -> None:
        found = self._pronouncer.pronounce(words)
        self._pronunciations |= found
        if faults := [own for own in found.values() if isinstance(own, InputError)]:
            log.warning(
                f"{len(faults):,} word(s) of the transcripts cannot be pronounced, and are placed "
                f"by their neighbours alone. For one, {faults[0]}"
            )
