"""Which system an index is built with, and whether another may search it."""

from pathlib import Path

from qbe_py.config import Config
from qbe_py.errors import InputError
from qbe_py.index.catalog import Catalog
from qbe_py.tokenizers import neural
from qbe_py.tokenizers.graph import ancestry


def default_system() -> str:
    return "neural" if neural.installed() else "light"


def new_catalog(system: str | None, config: Path | None) -> Catalog:
    name = system or default_system()
    settings = Config.load(*([config] if config else []))
    chosen = settings.system(name)
    return Catalog.new(name, chosen, ancestry(settings.graph(), chosen.streams))


def runnable(catalog: Catalog) -> Catalog:
    """Refuses a system that lacks an outside model, or that needs labels to train."""
    for name, tokenizer in catalog.graph().items():
        tokenizer.files()
        if tokenizer.supervised and not tokenizer.trained:
            raise InputError(
                f"tokenizer {name} learns from phone labels. Train it with the workflow, and name "
                "its model in the setting `trained` of a --config file"
            )
    return catalog


def with_system(catalog: Catalog, folder: Path, system: str | None, config: Path | None) -> Catalog:
    """The catalog, set to search as `system` does, which must be possible on the same streams."""
    if config or system not in (None, catalog.system_name):
        wanted = new_catalog(system or catalog.system_name, config)
        if (wanted.graph(), set(wanted.system.streams)) != (
            catalog.graph(),
            set(catalog.system.streams),
        ):
            raise InputError(
                f"{folder}: was built with the system {catalog.system_name}, whose tokenizers are "
                f"not those that {wanted.system_name} has now. Index into a new folder"
            )
        catalog.system_name, catalog.system = wanted.system_name, wanted.system
    return catalog
