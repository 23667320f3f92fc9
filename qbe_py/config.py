"""The config: tokenizers, systems and experiments. These structs are its schema."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import msgspec
import yaml

from qbe_py.corpora.layouts import Corpus, parse_corpus
from qbe_py.corpora.rules import Rules
from qbe_py.errors import InputError
from qbe_py.search.system import System
from qbe_py.settings import NAME, Name, choices, convert
from qbe_py.spelling.options import SpellingOptions
from qbe_py.tokenizers import own
from qbe_py.tokenizers.base import Count
from qbe_py.tokenizers.graph import Graph, ancestry, parse_own_graph

Entries = dict[str, dict[str, Any]]

RESERVED = ("manifests", "models", "streams", "detections", "rescored", "logs", "corpus", "spelled")
"""Folders of an experiment's results, which no system may be named after."""

_PACKAGE = Path(__file__).parent
WORKFLOW = (
    _PACKAGE / "_workflow" if (_PACKAGE / "_workflow/Snakefile").exists() else _PACKAGE.parent
)
"""Holds the Snakefile and config.yaml: a folder of the wheel, or else the checkout."""


class Experiment(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    systems: tuple[Name, ...] = ()
    corpus: dict[str, Any] = {}
    train: Name | None = None
    """The split that tokenizers learn from. By default the dev split, or else the eval split."""
    dev: Name | None = "dev"
    eval: Name = "eval"
    tokenizers: Entries = {}
    """Settings that differ from the top level's in this experiment."""
    overrides: Entries = {}
    """The same for systems."""
    shards: Count | None = None
    spelling: SpellingOptions = SpellingOptions()
    """With a `language`, the queries' terms are searched for by their spelling too."""
    scoring: dict[str, Any] = {}
    """Rules that differ from those of the corpus's layout."""

    def training_split(self) -> str:
        return self.train or self.dev or self.eval

    def layout(self) -> Corpus:
        return parse_corpus(self.corpus)

    def rules(self) -> Rules:
        return convert({"protocol": self.layout().protocol} | self.scoring, Rules, "scoring")


Metric = Literal["map", "p_at_n", "occurrence_map", "eer", "mtwv", "min_cnxe"]


class Sweep(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Variants of a system: every combination of the listed values. The best on dev is reported."""

    system: Name | tuple[Name, ...]
    settings: dict[str, Any] = {}
    """Settings of the system, each with a list of values."""
    tokenizers: Entries = {}
    """The same for tokenizers that it stands on."""
    metric: Metric = "map"


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    tokenizers: Entries
    systems: Entries
    experiments: Entries
    sweeps: Entries = {}
    data: str | int = "data"
    shards: Count = 4
    query_shards: Count = 1
    only: str | tuple[str, ...] = ()
    """The systems to put in results tables, in place of each experiment's own."""

    @classmethod
    def parse(cls, settings: Mapping[str, Any], files: Sequence[Path] = ()) -> "Config":
        """Check every entry, so that a mistake is reported before any work starts.

        `files` are those that the settings were merged from, in order. A user's tokenizer is
        found from the folder of the file that names it, or else from the current folder.
        """
        for path in reversed(files):
            settings = _anchored(settings, read_settings(path), path.absolute().parent)
        settings = _anchored(settings, settings, Path.cwd())
        config = convert(settings, cls, "config")
        systems = (*config.systems, *config.sweeps)
        for name in (*config.tokenizers, *systems, *config.experiments):
            if not re.fullmatch(NAME, name) or (name in RESERVED and name in systems):
                raise InputError(
                    f"config: `{name}` cannot be a name. Use letters, digits and _ . + -, and for "
                    f"a system none of: {', '.join(RESERVED)}"
                )
        for name in config.sweeps:
            config.sweep(name)
        for experiment in (None, *config.experiments):
            graph = config.graph(experiment)
            ancestry(graph, graph)
            listed = config.systems_of(experiment) if experiment else ()
            for system in (*config.systems, *(n for n in listed if n not in config.sweeps)):
                ancestry(graph, config.system(system, experiment).streams)
        return config

    @classmethod
    def load(cls, *overrides: Path) -> "Config":
        """The packaged config.yaml with others merged over it, as `--configfile` merges them."""
        settings: dict[str, Any] = {}
        for path in (WORKFLOW / "config.yaml", *overrides):
            settings = _merged(settings, read_settings(path))
        return cls.parse(settings, overrides)

    def root(self) -> Path:
        return Path(str(self.data)).expanduser().absolute()

    def experiment(self, name: str) -> Experiment:
        if name not in self.experiments:
            raise InputError(f"no experiment named `{name}`. {choices(name, self.experiments)}")
        experiment = convert(self.experiments[name], Experiment, f"experiment {name}")
        experiment.rules()
        if experiment.dev == experiment.eval:
            raise InputError(
                f"experiment {name}: `dev` and `eval` are both `{experiment.eval}`, so thresholds "
                "would be fitted on the labels that score them. Set `dev: null`"
            )
        for system in experiment.overrides:
            self.system(system)
        return experiment

    def sweep(self, name: str) -> Sweep:
        if name not in self.sweeps:
            others = choices(name, self.sweeps) if self.sweeps else "The config has no `sweeps`"
            raise InputError(f"no sweep named `{name}`. {others}")
        if name in self.systems:
            raise InputError(f"sweep {name}: a system has that name too")
        return convert(self.sweeps[name], Sweep, f"sweep {name}")

    def systems_of(self, experiment: str) -> tuple[str, ...]:
        only = self.only.split(",") if isinstance(self.only, str) else self.only
        return tuple(name.strip() for name in only) or self.experiment(experiment).systems

    def graph(self, experiment: str | None = None, changes: Mapping[str, Any] = {}) -> Graph:
        overrides = self.experiment(experiment).tokenizers if experiment else {}
        graph = parse_own_graph(_merged(_merged(self.tokenizers, overrides), changes))
        return {name: tokenizer.resolved(self.root()) for name, tokenizer in graph.items()}

    def system(
        self, name: str, experiment: str | None = None, changes: Mapping[str, Any] = {}
    ) -> System:
        """`like: OTHER` in an entry starts from the other system's settings."""
        overrides = self.experiments[experiment].get("overrides", {}) if experiment else {}
        chain, settings = [name], dict(changes)
        for link in chain:
            if link not in self.systems:
                raise InputError(f"no system named `{link}`. {choices(link, self.systems)}")
            settings = _merged(_merged(self.systems[link], overrides.get(link, {})), settings)
            if (parent := settings.pop("like", None)) in chain:
                raise InputError(f"system {name}: `like` goes round in a circle")
            chain += [str(parent)] if parent else []
        return convert(settings, System, f"system {name}")


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    """Refuses a key that is given twice, where PyYAML would drop the first in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if (name := str(key.value)) in seen:
                raise yaml.YAMLError(f"line {key.start_mark.line + 1} gives `{name}` a second time")
            seen.add(name)
        return super().construct_mapping(node, deep)


def read_settings(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            loaded = yaml.load(file, _Loader)
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {error}") from None
    if not isinstance(loaded, dict):
        raise InputError(f"{path}: expected settings such as `systems:` at the top level")
    return loaded


def _anchored(settings: Mapping[str, Any], given: Any, folder: Path) -> dict[str, Any]:
    """The settings, with each `type` that `given` has in the same place found from `folder`."""
    anchored = dict(settings)
    for key, value in given.items() if isinstance(given, dict) else ():
        if isinstance(settings.get(key), dict):
            anchored[key] = _anchored(settings[key], value, folder)
        elif key == "type" and settings.get(key) == value:
            if isinstance(value, list):  # In a sweep.
                anchored[key] = [own.anchored(str(kind), folder) for kind in value]
            else:
                anchored[key] = own.anchored(str(value), folder)
    return anchored


def _merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merged(base[key], value) if both else value
    return merged
