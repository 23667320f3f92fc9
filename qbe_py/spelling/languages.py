"""The languages whose spelling can be read."""

from difflib import get_close_matches
from typing import NamedTuple

from qbe_py.errors import InputError
from qbe_py.synthesis.voice import installed_voices

IPA = "ipa"
ADVICE = (
    "Choose a language that is spelled much like yours: sw (Swahili), id (Indonesian) and it "
    "(Italian) suit many practical orthographies, and ipa reads each letter as IPA. "
    "`qbe languages` lists them all"
)


class Language(NamedTuple):
    code: str
    name: str


def languages() -> list[Language]:
    """IPA, and then eSpeak NG's voices by name."""
    voices = sorted((Language(v.code, v.name) for v in installed_voices()), key=lambda v: v.name)
    return [Language(IPA, "International Phonetic Alphabet"), *voices]


def find_language(given: str) -> str:
    """The code of a language that is given by its code or its English name, in any case."""
    known = {language.name.lower(): language.code for language in languages()}
    for voice in installed_voices():
        known.setdefault(voice.tag, voice.code)
    known |= {language.code: language.code for language in languages()}
    wanted = given.strip().lower().replace("_", "-")
    if wanted in known:
        return known[wanted]
    near = [
        *(key for key in known if key == wanted.partition("-")[0] or key.startswith(f"{wanted} ")),
        *get_close_matches(wanted, known, cutoff=0.8),
    ]
    names = {language.code: language.name for language in languages()}
    offers = [f"{code} ({names[code]})" for code in dict.fromkeys(known[key] for key in near)]
    hint = f" Did you mean {' or '.join(offers[:3])}?" if offers else ""
    raise InputError(f"there is no voice for the language '{given}'.{hint} {ADVICE}")
