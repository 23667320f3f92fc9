"""How spellings are read: the settings that the commands, the API and experiments share."""

import argparse
import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from qbe_py.audio.clip import Query
from qbe_py.errors import InputError
from qbe_py.settings import convert

log = logging.getLogger(__name__)


class SpellingOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    language: str | None = None
    """The eSpeak NG voice that reads spellings, or `ipa`. With it, terms count as spellings."""
    respellings: str | dict[str, str] | None = None
    """Letters or words, and how to write each for the voice: a table's file, or the pairs."""
    transcripts: str | tuple[str, ...] = ()
    """Files or folders of transcribed sentences, which teach how the spelling sounds."""
    transcript_tier: str | None = None
    """The tier that holds those sentences."""

    @classmethod
    def of(cls, **keywords: Any) -> "SpellingOptions":
        """The options from keyword arguments, which may be paths, or None for the default."""
        given = {name: value for name, value in keywords.items() if value is not None}
        options = convert(msgspec.to_builtins(given, enc_hook=os.fspath), cls, "search options")
        return options.checked()

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser, transcripts: bool = True) -> None:
        """Add an option for each field. `qbe align` takes its `transcripts` in another way."""
        add = parser.add_argument_group("spelling").add_argument
        add(
            "--language",
            metavar="CODE",
            required=not transcripts,
            help="the voice that reads spellings, such as sw or ipa: see `qbe languages`",
        )
        add("--respellings", metavar="FILE", help="a table of letters to replace: from, to")
        if transcripts:
            add(
                "--transcripts",
                metavar="PATH",
                action="append",
                help="transcribed sentences to learn from: an EAF, a TextGrid, a table or a folder",
            )
            add("--transcript-tier", metavar="NAME", help="the tier that holds those sentences")

    @classmethod
    def from_arguments(cls, args: argparse.Namespace) -> "SpellingOptions":
        return cls.of(**{name: getattr(args, name, None) for name in cls.__struct_fields__})

    def keywords(self) -> dict[str, Any]:
        """The options as `Index.search` takes them."""
        return asdict(self)

    def checked(self) -> "SpellingOptions":
        """Refuse options that would have no effect."""
        if self.transcripts and not self.language:
            raise InputError(
                "transcripts need a language to be read in. Give --language: one that is spelled "
                "much like yours will do, and `qbe languages` lists them"
            )
        return self

    def warn_if_unused(self, queries: Sequence[Query]) -> None:
        if self.language and not any(query.spelling for query in queries):
            log.warning(
                "No query has a spelling, so --language and --transcripts are not used. Give a "
                "file's spelling with --text, as in `dog.wav --text dog`, or list terms in a table"
            )

    def transcript_paths(self) -> list[Path]:
        several = [self.transcripts] if isinstance(self.transcripts, str) else self.transcripts
        return [Path(path) for path in several]

    def files(self) -> list[Path]:
        """All the files and folders that the options name."""
        tables = [Path(self.respellings)] if isinstance(self.respellings, str) else []
        return [*tables, *self.transcript_paths()]

    def under(self, folder: Path) -> "SpellingOptions":
        """The options with their relative paths taken from `folder`."""
        table = self.respellings
        return replace(
            self,
            respellings=str(folder / table) if isinstance(table, str) else table,
            transcripts=tuple(str(folder / path) for path in self.transcript_paths()),
        )
