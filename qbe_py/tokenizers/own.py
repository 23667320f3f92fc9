"""Users' own tokenizers: `type: FILE.py:Class` and `type: package.module:Class`.

Loading one runs its code, so only the user's own config may lead here: see `graph.parse_graph`.
A type is *anchored* once the folder that its code is found from stands before it, as in
`/home/ana/mine.py:Mine` or `/home/ana/lab.speech:Mine`.
"""

import ast
import hashlib
import importlib.util
import re
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import ClassVar, NamedTuple

import msgspec

from qbe_py.errors import InputError
from qbe_py.settings import choices
from qbe_py.tokenizers.base import Tokenizer


class Loaded:
    """What a user's class gains when it is loaded."""

    __slots__ = ()
    anchored_type: ClassVar[str]
    portable_type: ClassVar[str]
    """With no folder, so that an index or a model can move to another machine."""


class _Code(NamedTuple):
    tokenizer: type[Tokenizer]
    sources: list[Path]


_loaded: dict[str, _Code] = {}


def is_own(kind: str) -> bool:
    return ":" in kind


def anchored(kind: str, folder: Path) -> str:
    """The type as found from a config file's folder. An installed package's is left as it is."""
    place, _, name = kind.rpartition(":")
    if place.endswith(".py"):
        return f"{folder / Path(place).expanduser()}:{name}"
    if re.fullmatch(r"\w+(\.\w+)*", place) and _module_files(folder, place.split(".")):
        return f"{folder / place}:{name}"
    return kind


def load(kind: str) -> type[Tokenizer]:
    """The user's class. Its `version` is a digest of its code, so that an edit is a new version."""
    if code := _loaded.get(kind):
        if _digest(code.sources) == code.tokenizer.version:
            return code.tokenizer
        _forget(code.sources)
    place, _, name = kind.rpartition(":")
    module = _imported(Path(place))
    sources = _sources(module)
    gains = {
        "anchored_type": kind,
        "portable_type": f"{Path(place).name}:{name}",
        "version": _digest(sources),
    }
    bases = (_class_in(module, name, place), Loaded)
    tokenizer = msgspec.defstruct(name, [], bases=bases, namespace=gains)
    assert issubclass(tokenizer, Tokenizer)
    _loaded[kind] = _Code(tokenizer, sources)
    return tokenizer


def _imported(place: Path) -> ModuleType:
    """Import a file, or a module by its dotted name. Modules beside it can be imported too."""
    is_file = place.suffix == ".py"
    if is_file and not place.is_file():
        raise InputError(f"{place}: no such file. A `type` is found from the config file's folder")
    if place.is_absolute() and str(place.parent) not in sys.path:
        sys.path.append(str(place.parent))
    importlib.invalidate_caches()
    try:
        return _run_file(place) if is_file else importlib.import_module(place.name)
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        inside = [frame for frame in frames if frame.name == "<module>"]
        where = f"{inside[-1].filename}, line {inside[-1].lineno}" if inside else place
        raise InputError(f"{where}: cannot be imported: {type(error).__name__}: {error}") from None


def _run_file(path: Path) -> ModuleType:
    # Under a name of its own, since the file's may be that of an installed module.
    name = f"qbe_own_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    module = sys.modules[name] = ModuleType(name)
    module.__file__, module.__package__ = str(path), ""
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def _class_in(module: ModuleType, name: str, place: str) -> type[Tokenizer]:
    classes = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, Tokenizer) and value is not Tokenizer
    }
    if name not in classes:
        others = f". {choices(name, classes)}" if classes else ""
        raise InputError(f"{place}: has no subclass of Tokenizer named `{name}`{others}")
    return classes[name]


def _sources(module: ModuleType) -> list[Path]:
    """The module's file, and those of the user's that it imports, directly or not.

    They are those beside it, or for an installed package those of that package.
    """
    file = Path(module.__file__ or "")
    package = module.__package__.split(".") if module.__package__ else []
    root = file.parents[len(package)]
    installed = root.name in ("site-packages", "dist-packages")
    sources = [file]
    for source in sources:
        for parts in _imports(source, root):
            if parts[0] != "qbe_py" and (not installed or parts[:1] == package[:1]):
                sources += [path for path in _module_files(root, parts) if path not in sources]
    return sources


def _imports(source: Path, root: Path) -> Iterator[list[str]]:
    """The parts of each dotted name that a file may import, inside its functions too."""
    package = ".".join(source.parent.relative_to(root).parts)
    try:
        tree = ast.parse(source.read_bytes())
    except (SyntaxError, ValueError):  # Compiled, or at fault: importing it will say so.
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            parent = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from ([*parent.split("."), alias.name] for alias in node.names)


def _module_files(root: Path, parts: list[str]) -> list[Path]:
    """The files under `root` that importing this dotted name runs."""
    places = [root.joinpath(*parts[: depth + 1]) for depth in range(len(parts))]
    files = (file for place in places for file in (place / "__init__.py", Path(f"{place}.py")))
    return [file for file in files if file.is_file()]


def _digest(sources: list[Path]) -> int:
    contents = (path.read_bytes() if path.exists() else b"" for path in sources)
    return int(hashlib.sha256(b"\0".join(contents)).hexdigest()[:12], 16)


def _forget(sources: list[Path]) -> None:
    """Have these files imported afresh, as after an edit while a notebook runs."""
    files = set(map(str, sources))
    for name, module in list(sys.modules.items()):
        if getattr(module, "__dict__", {}).get("__file__") in files:
            del sys.modules[name]
