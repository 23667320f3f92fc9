"""YAML that a phonetician types, read as text with the line of each entry."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

import yaml

from qbe_py.errors import InputError

MOST_BYTES = 1 << 20


@dataclass(frozen=True)
class Entry:
    """A node of a YAML file. Nothing is converted, so labels such as `no` and `3` stay text."""

    path: Path
    node: yaml.Node

    @classmethod
    def read(cls, path: Path) -> "Entry":
        try:
            if path.stat().st_size > MOST_BYTES:
                raise InputError(f"{path}: a coding tree or phone map may take at most 1 MB")
            text = unicodedata.normalize("NFC", path.read_text(encoding="utf-8-sig"))
            node = yaml.compose(text.replace("\N{NO-BREAK SPACE}", " "), yaml.BaseLoader)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            raise InputError(f"{path}, line {line}: not valid YAML: {error.problem}") from error
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"{path}: not valid YAML: {error}") from error
        if node is None:
            raise InputError(f"{path}: the file is empty")
        return cls(path, node)

    def fault(self, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self.node.start_mark.line + 1}: {cause}")

    @property
    def is_text(self) -> bool:
        return isinstance(self.node, yaml.ScalarNode)

    def text(self) -> str:
        if not self.is_text or not self.node.value.strip():
            raise self.fault("expected a name; quote one that has brackets, a colon or a #")
        return self.node.value.strip()

    def items(self) -> list["Entry"]:
        """The entries of a list, for which a lone entry may stand."""
        if isinstance(self.node, yaml.SequenceNode):
            return [Entry(self.path, node) for node in self.node.value]
        return [self]

    def pairs(self) -> list[tuple["Entry", "Entry"]]:
        """Keys and values. A repeated key is kept, where a YAML loader would drop the first."""
        if not isinstance(self.node, yaml.MappingNode):
            raise self.fault("expected indented lines of the form `name: value`")
        return [(Entry(self.path, key), Entry(self.path, value)) for key, value in self.node.value]
