"""Deciding what a voice is to say for each typed word.

eSpeak NG never refuses. It names the letters that it does not know, spells out what its language
could not pronounce, and skips the rest, and any of these would be searched for in silence. So each
word is transcribed first, in ever plainer forms, until one is really read.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from os import PathLike
from typing import NamedTuple

from qbe_py.annotations.words import split_words
from qbe_py.errors import InputError
from qbe_py.spelling import letters
from qbe_py.spelling.languages import ADVICE, IPA, find_language
from qbe_py.spelling.respellings import Respellings
from qbe_py.synthesis.library import SEPARATOR
from qbe_py.synthesis.voice import Voice

LONGEST_WORD = 60
MOST_WORDS = 30
_IN_IPA = re.compile(r"(?:(?<=\s)|^)/([^/]+)/(?=\s|$)|^\[([^\[\]]+)\]$")
_OTHER_RULES = re.compile(r"\([a-z-]+\)")
_NUMBERED_TONES = ("cmn", "cmn-latn-pinyin", "yue", "yue-latn-jyutping", "hak")
_VOICE_OF_SCRIPT = {
    "LATIN": "sw", "CYRILLIC": "ru", "GREEK": "el", "ARABIC": "ar", "HEBREW": "he", "CJK": "cmn",
    "DEVANAGARI": "hi", "BENGALI": "bn", "TAMIL": "ta", "THAI": "th", "ETHIOPIC": "am",
    "HANGUL": "ko", "HIRAGANA": "ja", "KATAKANA": "ja", "GEORGIAN": "ka", "ARMENIAN": "hy",
}  # fmt: skip


class Pronunciation(NamedTuple):
    """How one word is to be said."""

    voice: str
    text: str
    """What the voice is given."""
    ipa: str
    by_letter: bool = False
    """Whether its letters were taken as IPA, since the voice would have named them."""


class Pronouncer:
    """Reads words by a language's rules. With no language it reads only /IPA/."""

    def __init__(
        self,
        language: str | None,
        respellings: Mapping[str, str] | str | PathLike[str] | None = None,
    ) -> None:
        self.language = find_language(language) if language else None
        self.respellings = Respellings(respellings)

    def words(self, text: str) -> list[str]:
        """The words of a term. Each one in IPA stands between slashes."""
        words = []
        parts = _IN_IPA.split(text.strip())
        for plain, *in_ipa in zip(parts[::3], [*parts[1::3], ""], [*parts[2::3], ""], strict=True):
            words += split_words(plain)
            words += [f"/{word}/" for ipa in in_ipa if ipa for word in ipa.split()]
        return words

    def respelled(self, text: str) -> str:
        return " ".join(map(self.respellings.apply, self.words(text)))

    def ipa(self, text: str) -> str:
        """How a term will be said. Raises InputError, with what to try, if it cannot be."""
        reading = self.read([text])[text]
        if isinstance(reading, InputError):
            raise reading
        return " ".join(word.ipa for word in reading)

    def read(self, terms: Iterable[str]) -> dict[str, list[Pronunciation] | InputError]:
        """The pronunciation of each term's words, or the reason why it has none."""
        words = {term: self.words(term) for term in terms}
        said = self.pronounce(word for own in words.values() for word in own[:MOST_WORDS])
        return {term: _reading(own, said) for term, own in words.items()}

    def pronounce(self, words: Iterable[str]) -> dict[str, Pronunciation | InputError]:
        """Each word's pronunciation, or the reason why it has none."""
        respelled = {word: self.respellings.apply(word) for word in words}
        forms = {word: self._forms(text) for word, text in respelled.items()}
        texts = list({text for own in forms.values() for form in own for text in (form, form[:1])})
        heard = dict(zip(texts, Voice(self.language or "").transcribe(texts), strict=True))
        said: dict[str, Pronunciation | InputError] = {}
        for word, text in respelled.items():
            try:
                said[word] = self._choose(text, forms[word], heard)
            except InputError as error:
                said[word] = error
        return said

    def _forms(self, word: str) -> list[str]:
        """The spellings to offer the voice, the nearest to the word first."""
        if self.language in (None, IPA) or word.startswith("/") or len(word) > LONGEST_WORD:
            return []
        typed = letters.regular(word.lower())
        if not any(map(letters.is_latin, typed)):
            return [typed, letters.without_accents(typed)]
        plain = letters.in_plain_letters(typed)
        bare = letters.without_accents(plain)
        return [plain, bare, re.sub("['=-]", "", bare)]

    def _choose(self, word: str, forms: Sequence[str], heard: Mapping[str, str]) -> Pronunciation:
        """`heard` has the voice's transcription of each form, and of each form's first letter."""
        if len(word) > LONGEST_WORD:
            raise InputError(f"'{word[:20]}…' has {len(word)} letters: the most is {LONGEST_WORD}")
        if word.startswith("/") or self.language == IPA:
            return _from_ipa(word.strip("/"))
        if self.language is None:
            raise InputError(f"--language must say how '{word}' is read. {ADVICE}")
        if is_numbered(word) and not word.isdecimal() and self.language not in _NUMBERED_TONES:
            raise InputError(
                f"the digits in '{word}' would be read as a number. If they mark tones, leave "
                "them out, or respell each as nothing with --respellings"
            )
        latin = any(map(letters.is_latin, word))
        if not latin or is_numbered(word) or self._reads_latin:
            for form in forms:
                if _is_read(form, heard) or (word.isupper() and _is_initials(form)):
                    return Pronunciation(self.language, form, _tidy(heard[form]))
            if latin:
                return _from_ipa(_as_ipa(word))._replace(by_letter=True)
        raise InputError(self._unreadable(word))

    @cached_property
    def _reads_latin(self) -> bool:
        """A voice for another script hands Latin words over to English."""
        heard = Voice(self.language or "").transcribe(["tama", "ma"])
        return not all(map(_OTHER_RULES.search, heard))

    def _unreadable(self, word: str) -> str:
        script = next((unicodedata.name(c, "").partition(" ")[0] for c in word if c.isalpha()), "")
        other = _VOICE_OF_SCRIPT.get(script, self.language)
        voice = f"--language {other}" if other != self.language else "another --language"
        return (
            f"the voice {self.language} would spell out or skip the letters of '{word}'. Try "
            f"{voice}, write it in IPA between slashes, or give its letters in --respellings"
        )


def is_numbered(term: str) -> bool:
    """Whether a term has digits, as a name such as `q001` does."""
    return any(letter.isdecimal() for letter in term)


def _reading(
    words: Sequence[str], said: Mapping[str, Pronunciation | InputError]
) -> list[Pronunciation] | InputError:
    if not words:
        return InputError("it has no letters")
    if len(words) > MOST_WORDS:
        return InputError(f"it has {len(words):,} words, and the most is {MOST_WORDS}")
    reading = []
    for word in words:
        if isinstance(own := said[word], InputError):
            return own
        reading.append(own)
    return reading


def _from_ipa(ipa: str) -> Pronunciation:
    try:
        text = letters.phonemes(letters.regular(re.sub(r"\d", "", ipa.lower())))
    except KeyError as error:
        [symbol] = error.args
        raise InputError(
            f"'{symbol}' ({unicodedata.name(symbol, 'no name')}) in '{ipa}' has no known sound. "
            "Type the nearest IPA letter, or say what it stands for in --respellings"
        ) from None
    if not text:
        raise InputError(f"'{ipa}' has no letter with a sound")
    return Pronunciation(letters.IPA_VOICE, text, ipa)


def _as_ipa(word: str) -> str:
    """A word of a practical orthography, with the digraphs that most of them share."""
    digraphs = {"ng": "ŋg", "ny": "ɲ", "sh": "ʃ", "ch": "tʃ", "zh": "ʒ", "j": "dʒ", "y": "j"}
    return re.sub("|".join(digraphs), lambda found: digraphs[found[0]], word.lower())


def _is_read(word: str, heard: Mapping[str, str]) -> bool:
    """Whether the voice says the word itself, and not the names of its letters."""
    transcription = heard[word]
    sounds = [sound for sound in re.split(rf"[ {SEPARATOR}]", transcription) if sound]
    if not sounds or is_numbered(word):
        return bool(sounds)
    parts = len(re.findall(r"[^\s=-]+", word))
    ideographic = unicodedata.east_asian_width(word[0]) == "W"
    if len(transcription.split()) > parts and not ideographic:
        return False
    if not any(map(letters.is_latin, word)):
        return not _OTHER_RULES.search(transcription) and len(sounds) <= 5 * len(word)
    # Spelling out starts at the first letter. The name of a consonant brings a vowel that is not
    # written, though a word may have one such, as "prism" does.
    if not _unstressed(transcription).startswith(_unstressed(heard[word[0]])):
        return True
    said = sum(not letters.VOWEL_SOUNDS.isdisjoint(sound) for sound in sounds)
    written = len(re.findall("[aeiouyæøœıŵ]", letters.without_accents(word)))
    return said <= written + (len(word) > 3 and word.isalpha())


def _unstressed(transcription: str) -> str:
    return re.sub("[ˈˌː ]", "", _tidy(transcription))


def _is_initials(word: str) -> bool:
    return word.isascii() and word.isalpha() and 1 < len(word) <= 4


def _tidy(transcription: str) -> str:
    return _OTHER_RULES.sub("", transcription).replace(SEPARATOR, "").strip()
