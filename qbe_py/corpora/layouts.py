"""The settings of each corpus layout. `layout: x` is read by the module `x` beside this one.

Readers are imported only when they are used, so that checking a config stays quick.
"""

import importlib
import os
import re
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import msgspec

from qbe_py.corpora.rules import Protocol
from qbe_py.errors import InputError

if TYPE_CHECKING:
    from qbe_py.corpora.split import Split

Channel = Annotated[int, msgspec.Meta(ge=1)]


class Corpus(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="layout", tag=str.lower
):
    protocol: ClassVar[Protocol] = "quesst"
    """The rules of the benchmarks that come in this layout."""

    root: str | None = None
    """Takes the place of DATA/EXPERIMENT."""

    def read(self, root: Path, split: str) -> "Split":
        """Raises InputError, saying what to obtain, if the data is missing."""
        return self._reader().read(self, self._root(root), split)

    def _root(self, default: Path) -> Path:
        # Spelled as `find_recordings` spells paths: with no `..`, and links left as they are.
        return Path(os.path.abspath(Path(self.root or default).expanduser()))  # noqa: PTH100

    def _reader(self) -> ModuleType:
        return importlib.import_module(f"qbe_py.corpora.{self.__struct_config__.tag}")


class Recordings(Corpus, frozen=True):
    """A folder of audio, with no queries and no labels."""

    channel: Channel | None = None


class Folder(Corpus, frozen=True):
    """Paths are relative to the split's folder. Those left out are found by their usual names."""

    audio: str | None = None
    queries: str | None = None
    words: str | None = None
    phones: str | None = None
    speakers: str | None = None
    word_tier: str | None = None
    phone_tier: str | None = None
    speaker_pattern: str | None = None
    merge_examples: bool = False
    channel: Channel | None = None

    def __post_init__(self) -> None:
        try:
            re.compile(self.speaker_pattern or "")
        except re.error as error:
            raise ValueError(f"speaker_pattern is not a regular expression: {error}") from None


class Places(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Where a split's parts are, relative to the root. Those left out are searched for."""

    ecf: str | None = None
    terms: str | None = None
    rttm: str | None = None
    audio: str | None = None
    queries: str | None = None


class Mediaeval(Corpus, frozen=True):
    protocol: ClassVar[Protocol] = "nist"

    splits: dict[str, Places] = {}


class Sws2013(Corpus, frozen=True):
    protocol: ClassVar[Protocol] = "sws2013"

    all_examples: bool = False
    """Whether a term's further examples join its query, as in the extended task."""


class Quesst14(Corpus, frozen=True):
    languages: tuple[str, ...] = ()
    """Keeps the queries and recordings of these languages. SUPERB's subset is `[nnenglish]`."""


class Timit(Corpus, frozen=True):
    terms: tuple[str, ...] = ()
    """The words to cut as queries. By default they are drawn by the rules of Saxena 2015."""
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0


def parse_corpus(settings: dict[str, Any]) -> Corpus:
    """The `corpus` entry of an experiment. The layout is `folder` unless it says otherwise."""
    layouts = {layout.__name__.lower(): layout for layout in Corpus.__subclasses__()}
    name = str(settings.get("layout", "folder"))
    if name not in layouts:
        raise InputError(f"corpus: no layout '{name}'. There are: {', '.join(layouts)}")
    try:
        return msgspec.convert(settings, layouts[name])
    except msgspec.ValidationError as error:
        keys = ", ".join(layouts[name].__struct_fields__)
        raise InputError(f"corpus: {error}. The layout '{name}' takes: {keys}") from None
