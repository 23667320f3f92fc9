"""Phone posteriors from a multi-layer perceptron: the baseline of Saxena 2015 (section 5.1)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

import numpy as np

from qbe_py.arrays import Floats, Ints
from qbe_py.tokenizers.base import Count, Encoder, Model, Positive
from qbe_py.tokenizers.excerpt import Excerpt
from qbe_py.tokenizers.phonetic.context import Examples, Scaling
from qbe_py.tokenizers.phonetic.network import BATCH, Adam, Network
from qbe_py.tokenizers.phonetic.settings import NonNegative, PhoneClassifier

RATE = 2e-3
PATIENCE = 3
"""Epochs without a new least loss on the held-out speakers, after which the rate starts to fall."""
LEAST_STEPS = 100
"""An epoch passes over a small corpus several times, to take about this many steps."""


class Mlp(PhoneClassifier, frozen=True, kw_only=True):
    memory_mb: ClassVar[int] = 1500

    units: Count = 1000
    epochs: Count = 12
    """The most epochs at the full rate. Half as many as were useful follow, on all the speakers."""
    jitter: NonNegative = 0.3
    """The deviation of a random offset to each training example, like that of another channel."""
    temperature: Positive = 1.2

    def fit(self, excerpts: Sequence[Excerpt], threads: int, part: str = "") -> Model:
        rng = np.random.default_rng(self.seed)
        labels = self.labels(excerpts)
        examples = Examples(excerpts, self.input, labels.lengths, self.lifter)
        present = np.flatnonzero(labels.counts)
        targets = np.searchsorted(present, labels.classes)
        rows = labels.rows(present.tolist())
        held = labels.held_out(rows, rng)
        inputs = examples.draw(rows[:1], 0, rng).shape[1]
        network = Network.initial(inputs, self.units, len(present), rng)
        adam = Adam(network, threads)

        def batches(rows: Ints) -> list[Ints]:
            return np.array_split(rows, -(-len(rows) // BATCH))

        def epoch(rows: Ints, first_rate: float, last_rate: float) -> None:
            passes = max(1, LEAST_STEPS // len(batches(rows)))
            order = [batch for _ in range(passes) for batch in batches(rng.permutation(rows))]
            rates = np.linspace(first_rate, last_rate, len(order), endpoint=False).tolist()
            for batch, rate in zip(order, rates, strict=True):
                adam.step(examples.draw(batch, self.jitter, rng), targets[batch], rate)

        def loss(batch: Ints) -> float:
            posteriors = network.forward(examples.draw(batch, 0, rng))[1]
            return -np.log(posteriors[np.arange(len(batch)), targets[batch]]).sum()

        losses: list[float] = []
        best = 0
        while len(losses) < min(self.epochs, best + PATIENCE):
            epoch(rows[~held], RATE, RATE)
            losses.append(sum(map(loss, batches(rows[held]))) / held.sum())
            best = 1 + int(np.argmin(losses))
        rates = np.linspace(RATE, 0, 1 + max(2, best // 2))
        for first_rate, last_rate in pairwise(rates):
            epoch(rows, first_rate, last_rate)
        return {
            **network._asdict(),
            "scaling": np.array(examples.scaling),
            "classes": np.array(self.coding_tree().classes)[present],
            "held_out_losses": np.array(losses),
        }

    def encoder(self, model: Model) -> Encoder:
        network, scaling = Network(model["hidden"], model["output"]), Scaling(*model["scaling"])

        def encode(excerpt: Excerpt) -> Floats:
            return network.forward(scaling.stacked(excerpt.stream(self.input)), self.temperature)[1]

        return encode
