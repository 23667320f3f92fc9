"""Settings that the tokenizers of Saxena's paper have in common."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Self

import msgspec

from qbe_py.matching.frames import Distance
from qbe_py.tokenizers.base import Positive, Tokenizer
from qbe_py.tokenizers.excerpt import Excerpt
from qbe_py.tokenizers.phonetic.labels import Labels
from qbe_py.tokenizers.phonetic.phone_map import PhoneMap, read_phone_map
from qbe_py.tokenizers.phonetic.tree import CodingTree, read_tree

ENGLISH_TREE = Path(__file__).with_name("english_tree.yaml")
ENGLISH_PHONES = Path(__file__).with_name("english_phones.yaml")

NonNegative = Annotated[float, msgspec.Meta(ge=0)]


class TreeTokenizer(Tokenizer, frozen=True, kw_only=True):
    """A tokenizer whose classes are the leaves of a coding tree."""

    distance: Distance = "symmetric_kl"
    floor: Annotated[float, msgspec.Meta(ge=1e-30, lt=1)] = 1e-6
    input: str
    tree: str | None = None
    """A YAML file, relative to the data root. None is the English tree."""

    def inputs(self) -> tuple[str, ...]:
        return (self.input,)

    def resolved(self, data: Path) -> Self:
        paths = {name: getattr(self, name, None) for name in ("tree", "phone_map")}
        absolute = {name: str((data / path).absolute()) for name, path in paths.items() if path}
        return msgspec.structs.replace(self, **absolute)

    def files(self) -> Sequence[Path]:
        return [self.coding_tree().path]

    def weights_digest(self) -> str:
        """The tree holds no weights, and a model checks it by itself."""
        return ""

    def coding_tree(self) -> CodingTree:
        return read_tree(Path(self.tree or ENGLISH_TREE))


class PhoneClassifier(TreeTokenizer, frozen=True, kw_only=True):
    """A tokenizer that learns those classes from phone labels, on stacked frames of cepstra."""

    learns: ClassVar[bool] = True
    supervised: ClassVar[bool] = True

    input: str = "mfcc-13"
    train_minutes: Positive = 600.0
    phone_map: str | None = None
    """A YAML file, relative to the data root. None is the map of TIMIT and ARPAbet."""
    lifter: NonNegative = 0.6
    """Coefficient k, from 0, is scaled by (k + 1) ** -lifter: low ones say most about the phone."""

    def files(self) -> Sequence[Path]:
        return [*super().files(), self.phones().path]

    def phones(self) -> PhoneMap:
        return read_phone_map(Path(self.phone_map or ENGLISH_PHONES), self.coding_tree().classes)

    def labels(self, excerpts: Sequence[Excerpt]) -> Labels:
        return Labels.of(excerpts, self.phones(), len(self.coding_tree().classes))
