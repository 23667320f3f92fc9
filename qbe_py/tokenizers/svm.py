"""An SVM for each distinctive feature at each node of a coding tree (Saxena 2015, section 5.1)."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

import msgspec
import numpy as np

from qbe_py.arrays import Bools, Floats, Ints
from qbe_py.errors import InputError
from qbe_py.matching.frames import Distance
from qbe_py.tokenizers.base import Count, Encoder, Model, Positive
from qbe_py.tokenizers.excerpt import Excerpt
from qbe_py.tokenizers.phonetic.context import Examples, Scaling
from qbe_py.tokenizers.phonetic.machine import Machine, averaged, predictor
from qbe_py.tokenizers.phonetic.settings import PhoneClassifier

Grid = Annotated[tuple[Positive, ...], msgspec.Meta(min_length=1)]
Block = tuple[Floats, Bools]
"""(frames, dimensions) inputs, and which of them have the feature."""

SEARCH_SHRINK = 6
"""The grid search learns from this many times fewer frames, in blocks as many times smaller."""
TESTED_FRAMES = 8000


class Svm(PhoneClassifier, frozen=True, kw_only=True):
    """Its stream is for `type: integration`. For a tree of K classifiers and K + 1 classes, a frame
    holds the K outputs, then two things that never change: the classes' priors, and the tree's
    fingerprint. With those, integration needs no training speech and cannot use the wrong tree.
    """

    memory_mb: ClassVar[int] = 3500

    distance: Distance = "cosine"
    storage: Literal["float32"] = "float32"
    frames: Count = 32000
    """The most frames that one classifier learns from."""
    block_frames: Annotated[int, msgspec.Meta(ge=60, le=12000)] = 8000
    """LIBSVM fits blocks of at most this many of them, and their log odds are averaged.

    A block takes 1 GB at 8,000 frames, and 2.3 GB at 12,000.
    """
    costs: Grid = (3.0, 8.0, 20.0)
    gammas: Grid = (0.75, 1.25, 2.0)
    """In units of 1 / the total variance of the classifier's frames."""

    def parts(self) -> tuple[str, ...]:
        return tuple(classifier.name for classifier in self.coding_tree().classifiers)

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        tree, number = self.coding_tree(), self.parts().index(part)
        classifier = tree.classifiers[number]
        labels = self.labels(excerpts)
        model: Model = {"counts": labels.counts, "tree": np.array(tree.fingerprint())}
        if not all(labels.counts[list(side)].any() for side in classifier[1:]):
            return model

        rng = np.random.default_rng([self.seed, number])
        examples = Examples(excerpts, self.input, labels.lengths, self.lifter)
        rows = labels.rows(classifier.positive + classifier.negative)
        positive = np.isin(labels.classes[rows], classifier.positive)

        def sample(among: Bools, frames: int, block: int) -> list[Block]:
            own_rows, sides = rows[among], positive[among]
            blocks = stratified(sides, frames, block, rng)
            return [(examples.draw(own_rows[each], 0, rng), sides[each]) for each in blocks]

        blocks = sample(np.ones_like(positive), self.frames, self.block_frames)
        unit = 1 / max(float(blocks[0][0].var(axis=0).sum()), 1e-6)
        grid = [(cost, gamma * unit) for cost in self.costs for gamma in self.gammas]
        best = (float(np.median(self.costs)), float(np.median(self.gammas)) * unit)
        held = labels.held_out(rows, rng)
        # A rare phone may be heard only from the held-out speakers, or from none of them.
        if len(grid) > 1 and all(len(np.unique(positive[side])) == 2 for side in (held, ~held)):
            # Averaging favours a larger C than one block would, so the search averages too.
            frames = sum(len(sides) for _, sides in blocks)
            fitted = sample(~held, frames // SEARCH_SHRINK, self.block_frames // SEARCH_SHRINK)
            [tested] = sample(held, TESTED_FRAMES, TESTED_FRAMES)
            best = min(grid, key=lambda point: cross_entropy(self.machine(fitted, *point), tested))
        learned = {"cost": best[0], "scaling": examples.scaling}
        learned |= self.machine(blocks, *best)._asdict()
        return model | {key: np.asarray(value) for key, value in learned.items()}

    def machine(self, blocks: Sequence[Block], cost: float, gamma: float) -> Machine:
        from qbe_py.tokenizers.phonetic.solver import solve

        return averaged([solve(*block, cost, gamma, self.seed) for block in blocks])

    def encoder(self, model: Model) -> Encoder:
        tree = self.coding_tree()
        if any(model.get(f"{part}/tree") != tree.fingerprint() for part in self.parts()):
            raise InputError(
                f"{tree.path}: the SVMs were trained on another tree; train them again"
            )
        counts = model[f"{tree.classifiers[0].name}/counts"]
        # A pruned classifier always answers for the side that the training speech has.
        certain = [counts[list(classifier.positive)].any() for classifier in tree.classifiers]
        constant = np.hstack([certain, counts / counts.sum(), tree.fingerprint()], dtype=np.float32)
        predictors = {}
        for column, (name, _, _) in enumerate(tree.classifiers):
            if f"{name}/vectors" in model:
                arrays: list[Any] = [model[f"{name}/{key}"] for key in Machine._fields]
                predictors[column] = predictor(Machine(*arrays))
                scaling = Scaling(*model[f"{name}/scaling"])

        def encode(excerpt: Excerpt) -> Floats:
            frames = scaling.stacked(excerpt.stream(self.input))
            stream = np.tile(constant, (len(frames), 1))
            for column, predict in predictors.items():
                stream[:, column] = predict(frames)
            return stream

        return encode


def cross_entropy(machine: Machine, block: Block) -> float:
    outputs = predictor(machine)(block[0])
    return -np.log(np.where(block[1], outputs, 1 - outputs)).mean()


def stratified(positive: Bools, frames: int, block: int, rng: np.random.Generator) -> list[Ints]:
    """At most `frames` random indices into `positive`, in equal blocks of at most about `block`.

    Each block has the two sides in their true shares, so that its probabilities keep the priors,
    but at least one frame of each.
    """
    frames = max(1, min(frames, len(positive)))
    count = -(-frames // block)
    sides = []
    for side in (positive, ~positive):
        chosen = np.resize(
            rng.permutation(np.flatnonzero(side)), max(count, round(frames * side.mean()))
        )
        sides.append(np.array_split(chosen, count))
    return [np.concatenate(pair) for pair in zip(*sides, strict=True)]
