"""How an index's streams were made, and which systems can search them."""

import copy
import json
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from qbe_py.config import Config
from qbe_py.errors import DamageError, InputError
from qbe_py.search.system import System
from qbe_py.tokenizers.graph import Graph, UnvouchedError, ancestry, parse_graph, settings_of
from qbe_py.tokenizers.own import Loaded

DEFAULT_SYSTEM = "neural"
_SHIFT_WITHOUT_TAIL = 1.3
"""Whisper without its `silent_tail`, as in indexes of format 1, matches less closely.

On dev splits the rescorer's log-odds were lower by this much.
"""


class Recipe(msgspec.Struct, frozen=True):
    system_name: str
    system: System
    """Names the streams. Its other settings count only if no config has a system of that name."""
    tokenizers: dict[str, dict[str, Any]]
    versions: dict[str, int]
    """Of each tokenizer's code. Queries must be encoded as the recordings were."""
    weights: dict[str, str] = {}
    """The digest of each tokenizer's outside weights."""

    @classmethod
    def of(cls, name: str, system: System, graph: Graph) -> "Recipe":
        settings = {key: _as_stored(settings_of(tokenizer)) for key, tokenizer in graph.items()}
        return cls(name, system, settings, _versions(graph), _weights(graph))

    def encodes_as(self, other: "Recipe") -> bool:
        return self == replace(other, system_name=self.system_name, system=self.system)

    def check_code(self, graph: Graph) -> None:
        for name, tokenizer in graph.items():
            if tokenizer.version != self.versions.get(name):
                raise DamageError(f"the code of the tokenizer {name} has changed since indexing")

    def check_weights(self, graph: Graph) -> None:
        for name, then in self.weights.items():
            if graph[name].weights_digest() != then:
                raise DamageError(
                    f"the weights of the tokenizer {name} are not those that encoded the recordings"
                )


class Choice:
    """What the user asked for: perhaps a system by name, and perhaps a config of her own."""

    def __init__(self, system: str | None = None, config: Path | None = None) -> None:
        self.system_name, self.config_path = system, config
        self._shipped = Config.load()
        self._config = Config.load(config) if config else self._shipped

    def of_system(self, name: str) -> "Choice":
        choice = copy.copy(self)
        choice.system_name = name
        return choice

    def new_recipe(self) -> tuple[Recipe, Graph]:
        """For a new index. Refuses a system that lacks an outside model, or needs labels."""
        name = self.system_name or DEFAULT_SYSTEM
        system = self._config.system(name)
        graph = ancestry(self._config.graph(), system.streams)
        for key, tokenizer in graph.items():
            if tokenizer.supervised and not tokenizer.trained:
                raise InputError(
                    f"tokenizer {key} learns from phone labels. Train it with the workflow, and "
                    "name its model in the setting `trained` of a --config file"
                )
        return Recipe.of(name, system, graph), graph

    def applied_to(self, recipe: Recipe, folder: Path) -> tuple[Recipe, Graph]:
        """A stored recipe with today's search settings, and its tokenizers."""
        try:
            graph = parse_graph(recipe.tokenizers, self._config.graph())
        except UnvouchedError as error:
            raise InputError(f"{folder}: {error}") from None
        for key, tokenizer in graph.items():
            if tokenizer.version != recipe.versions.get(key) and not isinstance(tokenizer, Loaded):
                raise InputError(f"{folder}: its tokenizer {key} is of another version of qbe")
        name = self.system_name or recipe.system_name
        is_stored = name == recipe.system_name
        if is_stored and name not in self._config.systems:
            return recipe, graph
        system = self._config.system(name)
        same_streams = set(system.streams) == set(recipe.system.streams)
        if is_stored and not same_streams and not self.config_path:
            return recipe, graph
        if not same_streams or not self._has_own_changes(graph, name):
            raise InputError(
                f"{folder}: was built with the system {recipe.system_name}, whose tokenizers are "
                f"not those that {name} has now. Index into a new folder"
            )
        if system.rescorer == "neural" and _lacks_silent_tail(graph):
            system = replace(system, merit_shift=system.merit_shift + _SHIFT_WITHOUT_TAIL)
        return replace(recipe, system_name=name, system=system), graph

    def own_changes(self, system: str) -> dict[str, dict[str, Any]]:
        """The settings of a system's tokenizers that the user's config has added or changed."""
        shipped, changes = self._shipped.graph(), {}
        graph = ancestry(self._config.graph(), self.streams_of(system))
        for name, tokenizer in graph.items():
            usual = settings_of(shipped[name]) if name in shipped else {}
            if fields := {k: v for k, v in settings_of(tokenizer).items() if usual.get(k) != v}:
                changes[name] = fields
        return changes

    def streams_of(self, system: str) -> list[str]:
        return sorted(self._config.system(system).streams)

    def shipped_namesake(self, system: str) -> str | None:
        """The system that ships with qbe and has this one's streams, if there is any."""
        names = sorted(self._shipped.systems, key=lambda name: name != system)
        streams = self.streams_of(system)
        return next((n for n in names if sorted(self._shipped.system(n).streams) == streams), None)

    def _has_own_changes(self, graph: Graph, system: str) -> bool:
        """Whether a stored graph has what the user's config asks for. Defaults may have moved."""
        return all(
            name in graph and settings_of(graph[name]).get(key) == value
            for name, fields in self.own_changes(system).items()
            for key, value in fields.items()
        )


def _lacks_silent_tail(graph: Graph) -> bool:
    return "whisper" in graph and settings_of(graph["whisper"]).get("silent_tail") is False


def _as_stored(settings: dict[str, Any]) -> dict[str, Any]:
    """With lists for tuples, so that a recipe is equal to itself once saved and loaded."""
    return json.loads(json.dumps(settings))


def _versions(graph: Graph) -> dict[str, int]:
    return {name: tokenizer.version for name, tokenizer in graph.items()}


def _weights(graph: Graph) -> dict[str, str]:
    return {name: digest for name, t in graph.items() if (digest := t.weights_digest())}
