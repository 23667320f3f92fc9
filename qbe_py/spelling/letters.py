"""What the letters of IPA and of practical orthographies sound like, as near as eSpeak NG gets."""

import re
import unicodedata

IPA_VOICE = "id"
"""Of the voices with every consonant below, the one whose own rules change phonemes least."""

_VOWELS = {
    "a": "aɑɐæᴀ", "e": "e", "E": "ɛ", "i": "iɪɩɨᵻ", "o": "oɤ", "O": "ɔɒ", "u": "uɯʉ", "U": "ʊɷᵿ",
    "@": "əǝɘɜɞʌɚɝ", "y": "yʏ", "Y": "øœɵɶ",
}  # fmt: skip
_CONSONANTS = {
    **{same: same for same in "dfhjklmnpqstvwxz"},
    "b": "bɓʙ", "d": "dɗɖ", "g": "gɡɠɢʛ", "t": "tʈƭǀǃǂǁ", "k": "kƙ", "p": "pƥʘ", "c": "c",
    "J": "ɟʄ", "?": "ʔʕʡ", "m": "mɱ", "n.": "ɳ", "n^": "ɲ", "N": "ŋɴ", "R": "r", "*": "ɾɽɺɹɻ",
    'Q"': "ʁʀ", "f": "fɸ", "v": "vʋⱱ", "B": "β", "T": "θ", "D": "ð", "S": "ʃɕɧ", "Z": "ʒʑ",
    "s.": "ʂ", "z.": "ʐ", "C": "ç", "J^": "ʝ", "Q": "ɣɰ", "X": "χ", "h": "hɦħʜ", "l#": "ɬɮ",
    "l^": "ʎ", "l": "lɫɭʟ", "w": "wʍɥʷ", "j": "jʲƴ", "n": "nⁿ",
}  # fmt: skip
_PHONEMES = {
    **{letter: name for name, letters in (_VOWELS | _CONSONANTS).items() for letter in letters},
    **{"tʃ": "tS", "ʧ": "tS", "tɕ": "tS", "dʒ": "dZ", "ʤ": "dZ", "dʑ": "dZ", "ʦ": "ts", "ʣ": "dz"},
    **{"ñ": "n^", "š": "S", "č": "tS", "ž": "Z", "ǰ": "dZ", "ᵐ": "m", "ᵑ": "N"},
}
"""The name of the phoneme of IPA_VOICE for each symbol, and for some of Americanist notation."""
VOWEL_SOUNDS = frozenset("".join(_VOWELS.values()))

_LOOKALIKES = str.maketrans({"ε": "ɛ", "ω": "ɔ", "ι": "ɩ", "υ": "ʊ", "γ": "ɣ", "α": "ɑ", "η": "ŋ"})
"""Greek letters, as they are typed among Latin ones for want of IPA."""
_PLAIN = {
    letter: plain
    for plain, letters in {
        "a": "ɑɐʌɒ", "e": "ɛəǝɘɜ", "i": "ɪɩɨ", "o": "ɔɵɤ", "u": "ʊɷʉɯ", "b": "ɓβ", "d": "ɗɖ",
        "f": "ƒɸ", "g": "ɡɠɣ", "h": "ɦχ", "k": "ƙ", "l": "ɬɫɭ", "m": "ɱᵐ", "n": "ɳⁿᵑ", "r": "ɾɽɹʁ",
        "t": "ʈƭ", "v": "ʋ", "w": "ʷ", "y": "ƴʲ", "ng": "ŋ", "ny": "ɲ", "sh": "ʃʂɕ", "zh": "ʒʐʑ",
        "th": "θ", "ch": "ʧ", "j": "ʤɟ", "": "ʔʕɂꞌˀʰːˑˈˌ:ǀǃǂǁ",
    }.items()
    for letter in letters
}  # fmt: skip
_APOSTROPHES = str.maketrans(dict.fromkeys("’‘ʼʻʹʾʿ`´′", "'"))
_TONES = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹₀-₉˥-˩ꜛꜜ↑↓↗↘ˉˊˋˆˇ꞉]")
_WITHOUT_SOUND = "ˌ.‿-='ʰʱˀˠˤ˞"


def regular(word: str) -> str:
    """The word in NFC, with one kind of apostrophe, no tone letters, and no Greek look-alikes."""
    word = with_one_apostrophe(_TONES.sub("", unicodedata.normalize("NFD", word)))
    if any(map(is_latin, word)):
        word = word.translate(_LOOKALIKES)
    return unicodedata.normalize("NFC", word)


def with_one_apostrophe(word: str) -> str:
    return word.translate(_APOSTROPHES)


def is_latin(letter: str) -> bool:
    return unicodedata.name(letter, "").startswith("LATIN")


def without_accents(word: str) -> str:
    decomposed = unicodedata.normalize("NFD", word)
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f\u1dc0-\u1dff]", "", decomposed))


def in_plain_letters(word: str) -> str:
    """A Latin word with its letters from IPA replaced by the nearest that every voice knows."""
    word = re.sub("ŋ(?=[gk])", "n", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", word.translate(str.maketrans(_PLAIN)))


def phonemes(ipa: str) -> str:
    """IPA as text for IPA_VOICE. Raises KeyError with the first symbol that it does not know."""
    names, stress = list[str](), ""
    for symbol in re.findall("t[ʃɕ]|d[ʒʑ]|.", re.sub("[\u035c\u0361]", "", ipa)):
        for known in [symbol] if symbol in _PHONEMES else without_accents(symbol):
            if known == "ˈ":
                stress = "'"
            elif known in VOWEL_SOUNDS:
                names.append(stress + _PHONEMES[known])
                stress = ""
            elif known in "ːˑ:":
                if names and names[-1].lstrip("'") in _VOWELS:
                    names[-1] += ":"
            elif known not in _WITHOUT_SOUND:
                names.append(_PHONEMES[known])
    return f"[[{'|'.join(names)}]]" if names else ""
