"""Phone posteriors from the SVMs' outputs (Saxena 2015, Eq. 3 and Table 1)."""

from typing import Literal

import numpy as np

from qbe_py.arrays import Floats
from qbe_py.errors import InputError
from qbe_py.tokenizers.base import Encoder, Model, Positive
from qbe_py.tokenizers.excerpt import Excerpt
from qbe_py.tokenizers.phonetic.settings import TreeTokenizer
from qbe_py.tokenizers.phonetic.tree import CodingTree

Redistribution = Literal["random", "equiprobable", "priors"]


class Integration(TreeTokenizer, frozen=True, kw_only=True):
    input: str = "svm"
    redistribution: Redistribution = "priors"
    temperature: Positive = 2.3

    def encoder(self, model: Model) -> Encoder:
        tree = self.coding_tree()
        count, fingerprint = len(tree.classifiers), tree.fingerprint()

        def encode(excerpt: Excerpt) -> Floats:
            stream = excerpt.stream(self.input)
            if stream.shape[1] != 2 * count + 2 or stream[0, -1] != fingerprint:
                raise InputError(
                    f"the input of `type: integration` must be of `type: svm` and have the same "
                    f"`tree`, but {self.input!r} was not made by SVMs for {tree.path}"
                )
            outputs, priors = stream[:, :count], stream[0, count:-1]
            soft = integrated(tree, outputs, priors, self.redistribution) ** (1 / self.temperature)
            return (soft / soft.sum(axis=1, keepdims=True)).astype(np.float32)

        return encode


def integrated(tree: CodingTree, outputs: Floats, priors: Floats, way: Redistribution) -> Floats:
    """Eq. 3: (frames, classes) products along each class's path, of (frames, classifiers) outputs.

    Classes whose prior is 0 are left out. Under `random` the rows sum to less than 1.
    """
    positive = outputs.T.astype(np.float64)
    posteriors = np.ones((len(priors), len(outputs)))
    for node in tree.nodes:
        branches = [branch for branch in node.branches if priors[list(branch.classes)].any()]
        if len(branches) < 2:
            continue
        features = positive[list(node.classifiers)]
        products = np.array(
            [np.where(np.c_[list(b.signs)], features, 1 - features).prod(axis=0) for b in branches]
        )
        # Table 1: the null class's probability, and a pruned branch's, goes to the others.
        null = np.maximum(0, 1 - products.sum(axis=0))
        shares = np.array([priors[list(branch.classes)].sum() for branch in branches], np.float64)
        weights = {
            "random": np.zeros(len(branches)),
            "equiprobable": np.full(len(branches), 1 / len(branches)),
            "priors": shares / shares.sum(),
        }[way]
        for branch, product, weight in zip(branches, products, weights, strict=True):
            posteriors[list(branch.classes)] *= product + weight * null
    return np.ascontiguousarray(posteriors[priors > 0].T)
