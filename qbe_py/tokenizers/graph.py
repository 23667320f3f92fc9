"""Named tokenizers, and which stands on which."""

import graphlib
import importlib.util
import pkgutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from qbe_py.errors import InputError
from qbe_py.settings import choices, convert
from qbe_py.tokenizers.base import Tokenizer

Graph = Mapping[str, Tokenizer]


def parse_tokenizer(name: str, settings: Mapping[str, Any]) -> Tokenizer:
    fields = dict(settings)
    kind = str(fields.pop("type", ""))
    found = _tokenizer_class(kind)
    if found is None:
        raise InputError(
            f"tokenizer {name}: no `type` named `{kind}`. {choices(kind, tokenizer_types())}"
        )
    return convert(fields, found, f"tokenizer {name}")


def parse_graph(settings: Mapping[str, Mapping[str, Any]]) -> Graph:
    return {name: parse_tokenizer(name, fields) for name, fields in settings.items()}


def settings_of(tokenizer: Tokenizer) -> dict[str, Any]:
    """What `parse_tokenizer` takes, with every default written out."""
    return {"type": type(tokenizer).__name__.lower(), **msgspec.to_builtins(tokenizer)}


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


def _tokenizer_class(kind: str) -> type[Tokenizer] | None:
    module = f"{__package__}.{kind}"
    if not kind.isidentifier() or not importlib.util.find_spec(module):
        return None
    found = getattr(importlib.import_module(module), kind.capitalize(), None)
    return found if isinstance(found, type) and issubclass(found, Tokenizer) else None
