"""A sweep's candidates: a system for each combination of the values that it lists."""

import csv
import hashlib
import itertools
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict, replace

from qbe_py.config import Config
from qbe_py.errors import InputError
from qbe_py.search.system import System
from qbe_py.tokenizers.base import Tokenizer
from qbe_py.tokenizers.graph import Graph, ancestry, settings_of

MOST_CANDIDATES = 1000

Place = tuple[str, ...]
"""The keys that lead to a setting in a sweep's entry."""


class Candidate(NamedTuple):
    name: str
    """SWEEP.NUMBER, which the workflow takes as a system's name."""
    values: dict[str, str]
    """Its value of each setting that is swept, as the tables show them."""
    system: System
    tokenizers: Graph
    """All that it stands on. One that differs from the config's has a name of its own."""


def candidates(config: Config, experiment: str, name: str) -> list[Candidate]:
    sweep = config.sweep(name)
    entry = {"system": sweep.system, "settings": sweep.settings, "tokenizers": sweep.tokenizers}
    axes = dict(_axes(entry))
    if not 0 < (count := math.prod(map(len, axes.values()))) <= MOST_CANDIDATES:
        raise InputError(
            f"sweep {name}: has {count:,} combinations, and must have 1 to {MOST_CANDIDATES:,}"
        )
    usual, unused, found = config.graph(experiment), set(sweep.tokenizers), []
    ancestry(usual, unused)
    for number, combination in enumerate(itertools.product(*axes.values()), 1):
        point = dict(zip(axes, combination, strict=True))
        changes = _nested(point)
        values = {_column(place): _text(value) for place, value in point.items()}
        try:
            system = config.system(changes["system"], experiment, changes.get("settings", {}))
            graph = ancestry(
                config.graph(experiment, changes.get("tokenizers", {})), system.streams
            )
        except InputError as error:
            listed = ", ".join(f"{column}: {value}" for column, value in values.items())
            raise InputError(f"sweep {name}, at {listed}: {error}") from None
        unused -= set(graph)
        if f"{name}.{number}" in config.systems:
            raise InputError(
                f"sweep {name}: a system has the name of its candidate {name}.{number}"
            )
        if len(axes["system",]) == 1:
            del values["like"]
        found.append(Candidate(f"{name}.{number}", values, *_renamed(system, graph, usual)))
    if unused:
        raise InputError(f"sweep {name}: its system does not use the tokenizer {min(unused)}")
    return found


def winner(choice: Path) -> str:
    """The name of the candidate that a sweep's choice.tsv marks."""
    with choice.open(newline="") as file:
        return next(
            row["candidate"] for row in csv.DictReader(file, delimiter="\t") if row["chosen"]
        )


def _axes(entry: Mapping[str, Any], above: Place = ()) -> Iterator[tuple[Place, list[Any]]]:
    """Each setting with its values. A value that is not a list is the only one."""
    for key, value in entry.items():
        if isinstance(value, dict):
            yield from _axes(value, (*above, key))
        else:
            yield (*above, key), list(value) if isinstance(value, list | tuple) else [value]


def _nested(point: Mapping[Place, Any]) -> dict[str, Any]:
    entry: dict[str, Any] = {}
    for (*above, last), value in point.items():
        inner = entry
        for key in above:
            inner = inner.setdefault(key, {})
        inner[last] = value
    return entry


def _column(place: Place) -> str:
    return ".".join(place[1:]) or "like"


def _text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode().replace('"', "")


def _renamed(system: System, graph: Graph, usual: Graph) -> tuple[System, Graph]:
    """Give each changed tokenizer, and each that stands on one, a name from what has changed.

    Candidates and systems thus share the files of every tokenizer that they have in common.
    """
    names, renamed = dict[str, str](), {}
    for name, tokenizer in graph.items():
        tokenizer = _standing_on(tokenizer, names)
        before, after = settings_of(usual[name]), settings_of(tokenizer)
        changes = {key: value for key, value in after.items() if before.get(key) != value}
        digest = hashlib.sha256(msgspec.json.encode(changes)).hexdigest()[:8]
        names[name] = f"{name}-{digest}" if changes else name
        renamed[names[name]] = tokenizer
    return replace(system, streams=tuple(names[name] for name in system.streams)), renamed


def _standing_on(tokenizer: Tokenizer, names: Mapping[str, str]) -> Tokenizer:
    """The tokenizer, with its inputs renamed in whichever of its settings name them."""
    wanted = tuple(names[name] for name in tokenizer.inputs())

    def renamed(value: Any) -> Any:
        if isinstance(value, list | tuple):
            return type(value)(map(renamed, value))
        return names.get(value, value) if isinstance(value, str) else value

    for field, value in asdict(tokenizer).items():
        if renamed(value) != value:
            changed = replace(tokenizer, **{field: renamed(value)})
            tokenizer = changed if changed.inputs() != tokenizer.inputs() else tokenizer
    if tuple(tokenizer.inputs()) != wanted:
        raise InputError(
            f"{type(tokenizer).__name__}: a sweep changes one of its inputs, so it must take their "
            "names from its settings"
        )
    return tokenizer
