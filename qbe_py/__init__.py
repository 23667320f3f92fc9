"""Query-by-example spoken term detection. See docs/api.md."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

from qbe_py.errors import InputError

if TYPE_CHECKING:
    from qbe_py.audio.clip import Query
    from qbe_py.index.aligning import align
    from qbe_py.index.index import Index
    from qbe_py.index.requests import Audio
    from qbe_py.index.results import Hit, Results
    from qbe_py.wordlists.entries import split

# Run from a checkout, these sources hide the installed package, which has the compiled kernel.
__path__ = pkgutil.extend_path(__path__, __name__)

__all__ = ["Audio", "Hit", "Index", "InputError", "Query", "Results", "align", "split"]

_MODULES = {
    "Audio": "index.requests",
    "Hit": "index.results",
    "Index": "index.index",
    "Query": "audio.clip",
    "Results": "index.results",
    "align": "index.aligning",
    "split": "wordlists.entries",
}


def __getattr__(name: str) -> Any:
    """Imports on first use, since every job of the workflow imports this package."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"qbe_py.{_MODULES[name]}"), name)
