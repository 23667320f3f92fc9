"""The coding tree: classes of phones at the leaves, distinctive features at the nodes."""

import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from qbe_py.tokenizers.phonetic.outline import Entry

MOST_DEPTH = 100
SIGNED_FEATURE = re.compile(r"([-+−–])\s*(\w[^\s,]*)[\s,]*")


class Classifier(NamedTuple):
    """One feature at one node, and the numbers of the classes that have it and that lack it."""

    name: str
    positive: tuple[int, ...]
    negative: tuple[int, ...]


class Branch(NamedTuple):
    signs: tuple[bool, ...]
    """Whether it has each of its node's features."""
    classes: tuple[int, ...]


class Node(NamedTuple):
    """One feature and two branches, or two features and three branches."""

    classifiers: tuple[int, ...]
    branches: tuple[Branch, ...]


@dataclass(frozen=True)
class CodingTree:
    """Classes, classifiers and nodes, each in the order of the file."""

    path: Path
    classes: list[str]
    classifiers: list[Classifier]
    nodes: list[Node]

    def fingerprint(self) -> float:
        """A number below 1, exact in float32, that tells trees of different shapes apart."""
        return zlib.crc32(repr(self.nodes).encode()) % 2**24 / 2**24


def read_tree(path: Path) -> CodingTree:
    classes: list[str] = []
    found: list[tuple[int, tuple[str, ...], tuple[Branch, ...]]] = []

    def walk(entry: Entry, depth: int) -> tuple[int, ...]:
        """Record what lies under `entry`, and give the numbers of its classes."""
        first = len(classes)
        if depth > MOST_DEPTH:
            raise entry.fault(f"the tree is more than {MOST_DEPTH} levels deep")
        if entry.is_text and depth:
            if entry.text() in classes:
                raise entry.fault(f"the class {entry.text()!r} is at two places in the tree")
            classes.append(entry.text())
        else:
            features, signs = _node_signs(entry)
            below = [walk(child, depth + 1) for _, child in entry.pairs()]
            found.append((entry.node.start_mark.index, features, tuple(map(Branch, signs, below))))
        return tuple(range(first, len(classes)))

    walk(Entry.read(path), 0)
    tree = CodingTree(path, classes, [], [])
    for _, features, branches in sorted(found):
        first = len(tree.classifiers)
        tree.nodes.append(Node(tuple(range(first, first + len(features))), branches))
        for index, feature in enumerate(features):
            # The name goes into file names and the workflow's wildcards.
            name = f"{first + index + 1:02}-{re.sub('[^a-z0-9]+', '-', feature)[:40]}".rstrip("-")
            sides = (
                tuple(
                    c for branch in branches if branch.signs[index] == sign for c in branch.classes
                )
                for sign in (True, False)
            )
            tree.classifiers.append(Classifier(name, *sides))
    return tree


def _node_signs(entry: Entry) -> tuple[tuple[str, ...], list[tuple[bool, ...]]]:
    """A node's features, and their values on each branch."""
    keys = [key for key, _ in entry.pairs()]
    bundles = [_bundle(key) for key in keys]
    features = tuple(bundles[0]) if bundles else ()
    signs: list[tuple[bool, ...]] = []
    for key, bundle in zip(keys, bundles, strict=True):
        if set(bundle) != set(features):
            raise key.fault(
                f"{key.text()!r} must name the same features as {keys[0].text()!r} beside it; "
                "check the spelling and the indentation"
            )
        signs.append(tuple(bundle[feature] for feature in features))
        if signs[-1] in signs[:-1]:
            raise key.fault(f"the branch {key.text()!r} appears twice in one node")
    if (len(features), len(signs)) not in {(1, 2), (2, 3)}:
        raise entry.fault(
            "a node has one feature and two branches, or two features and three branches; "
            f"this one has {len(features)} ({', '.join(features)}) and {len(signs)}"
        )
    return features, signs


def _bundle(key: Entry) -> dict[str, bool]:
    """`+high -low` as {"high": True, "low": False}."""
    signed = SIGNED_FEATURE.findall(key.text())
    bundle = {feature.casefold(): sign == "+" for sign, feature in signed}
    if SIGNED_FEATURE.sub("", key.text()) or len(bundle) != len(signed):
        raise key.fault(f"{key.text()!r} is not a branch such as `+nasal` or `+high -low`")
    return bundle
