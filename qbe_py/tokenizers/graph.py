"""Named tokenizers, and which stands on which."""

import graphlib
import importlib.util
import pkgutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from qbe_py.errors import InputError
from qbe_py.settings import choices, convert
from qbe_py.tokenizers import own
from qbe_py.tokenizers.base import Tokenizer

Graph = Mapping[str, Tokenizer]
Settings = Mapping[str, Mapping[str, Any]]


class UnvouchedError(InputError):
    """Stored settings name code that the user's own config does not."""


def parse_graph(settings: Settings, authority: Graph | None = None) -> Graph:
    """The tokenizers that stored settings describe. It runs no code that they name.

    A user's own type is taken only from `authority`, the graph of the user's own config, which
    must give the same type to the tokenizer of the same name.
    """

    def vouched(name: str, kind: str) -> type[Tokenizer]:
        known = (authority or {}).get(name)
        if known is None or settings_of(known)["type"] != kind:
            raise UnvouchedError(
                f"its tokenizer {name!r} is the code {kind!r}, which runs only if your own config "
                "names it. If you have that code and trust it, give that config with --config"
            )
        return type(known)

    return {name: _parse(name, fields, vouched) for name, fields in settings.items()}


def parse_own_graph(settings: Settings) -> Graph:
    """The tokenizers of the user's own config. It runs the code that they name."""
    return {
        name: _parse(name, fields, lambda _, kind: own.load(kind))
        for name, fields in settings.items()
    }


def settings_of(tokenizer: Tokenizer) -> dict[str, Any]:
    """What `parse_graph` takes, with every default written out."""
    kind = type(tokenizer).__name__.lower()
    if isinstance(tokenizer, own.Loaded):
        kind = tokenizer.portable_type
    return {"type": kind, **msgspec.to_builtins(tokenizer)}


def own_settings_of(tokenizer: Tokenizer) -> dict[str, Any]:
    """What `parse_own_graph` takes: the same, with the place of a user's code."""
    place = {"type": tokenizer.anchored_type} if isinstance(tokenizer, own.Loaded) else {}
    return settings_of(tokenizer) | place


def ancestry(graph: Graph, names: Iterable[str]) -> Graph:
    """The named tokenizers and all that they stand on, each after its inputs."""
    inputs: dict[str, tuple[str, ...]] = {}
    pending = list(names)
    for name in pending:
        if name not in graph:
            raise InputError(f"no tokenizer named `{name}`. {choices(name, graph)}")
        if name not in inputs:
            inputs[name] = graph[name].inputs()
            pending.extend(inputs[name])
    try:
        return {name: graph[name] for name in graphlib.TopologicalSorter(inputs).static_order()}
    except graphlib.CycleError as error:
        raise InputError(f"tokenizers stand on each other: {' -> '.join(error.args[1])}") from None


def frame_rate(graph: Graph, name: str) -> float:
    tokenizer = graph[name]
    inputs = tokenizer.inputs()
    return tokenizer.frame_rate() or (frame_rate(graph, inputs[0]) if inputs else 100.0)


def tokenizer_types() -> dict[str, type[Tokenizer]]:
    names = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    return {name: found for name in names if (found := _tokenizer_class(name))}


def _parse(
    name: str, settings: Mapping[str, Any], own_class: Callable[[str, str], type[Tokenizer]]
) -> Tokenizer:
    fields = dict(settings)
    kind = str(fields.pop("type", ""))
    found = own_class(name, kind) if own.is_own(kind) else _tokenizer_class(kind)
    if found is None:
        raise InputError(
            f"tokenizer {name}: no `type` named `{kind}`. {choices(kind, tokenizer_types())} "
            "(one of your own is FILE.py:Class or package.module:Class)"
        )
    return convert(fields, found, f"tokenizer {name}")


def _tokenizer_class(kind: str) -> type[Tokenizer] | None:
    module = f"{__package__}.{kind}"
    if not kind.isidentifier() or not importlib.util.find_spec(module):
        return None
    found = getattr(importlib.import_module(module), kind.capitalize(), None)
    return found if isinstance(found, type) and issubclass(found, Tokenizer) else None
