"""A wordlist's entries as labelled times: `qbe.split`, which `qbe split` calls."""

import os
from pathlib import Path

from qbe_py.corpora.examples import Finder
from qbe_py.export.word_times import Word, WordTimes
from qbe_py.wordlists.splitting import split_wordlist
from qbe_py.wordlists.words import Words, read_words


def split(
    wordlist: str | os.PathLike[str], words: Words | None = None, *, channel: int | None = None
) -> WordTimes:
    """Each take of a recorded wordlist, in order. Repetitions have one label.

    Labels are the `words`, which are a list or its file, or else each entry's number and time.
    """
    finder = Finder(Path(), [], channel)
    clip = finder.checked(finder.named(os.fspath(wordlist), "wordlist"), "wordlist")
    takes = [
        Word(entry.name, take.path, take.start, take.end or 0, channel=take.channel)
        for entry in split_wordlist(clip, None if words is None else read_words(words))
        for take in entry.examples
    ]
    return WordTimes(sorted(takes, key=lambda take: take.start))
