"""Print the config's JSON schema, which editors use: workflow/schemas/config.schema.yaml."""

from typing import Any

import msgspec
import yaml

from qbe_py.config import Config, Experiment, Sweep
from qbe_py.corpora.layouts import Corpus
from qbe_py.corpora.rules import Rules
from qbe_py.search.system import System
from qbe_py.tokenizers.graph import tokenizer_types


def schema() -> dict[str, Any]:
    types, layouts = tokenizer_types(), Corpus.__subclasses__()
    structs = [Config, Experiment, Rules, Sweep, System, *types.values(), *layouts]
    definitions = msgspec.json.decode(
        msgspec.json.encode(msgspec.json.schema_components(structs)[1])
    )
    for definition in definitions.values():
        # A file that is merged over config.yaml may give any part of an entry.
        del definition["required"], definition["title"]
    for name, kind in types.items():
        definitions[kind.__name__]["properties"]["type"] = {"const": name}
    definitions["System"]["properties"]["like"] = {"type": "string"}

    def any_of(*kinds: type) -> dict[str, Any]:
        return {"anyOf": [{"$ref": f"#/$defs/{kind.__name__}"} for kind in kinds]}

    def entries(*kinds: type) -> dict[str, Any]:
        return {"type": "object", "additionalProperties": any_of(*kinds)}

    tokenizers, systems = entries(*types.values()), entries(System)
    definitions["Experiment"]["properties"] |= {
        "tokenizers": tokenizers,
        "overrides": systems,
        "corpus": any_of(*layouts),
        "scoring": any_of(Rules),
    }
    config = definitions.pop("Config")
    config["properties"] |= {
        "tokenizers": tokenizers,
        "systems": systems,
        "experiments": entries(Experiment),
        "sweeps": entries(Sweep),
    }
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **config,
        "$defs": definitions,
    }


if __name__ == "__main__":
    print("# Written by `make format` from the structs that check the config. Do not edit.")
    print(yaml.safe_dump(schema(), default_flow_style=None, sort_keys=False, width=200), end="")
