"""Train the network of the tokenizer `student` to imitate the streams of another.

    snakemake --cores 2 results/librispeech/streams/train/whisper-adapted/0.h5 --config shards=1
    python tools/distil.py results/librispeech/streams/train/whisper-adapted/0.h5

The teacher hears clean speech in context. The student hears short cuts of it through random voices,
rooms and microphones, and so learns to give the same frames for a query as for its place in a
recording.

The shipped weights had a teacher with `layers: [6, 8, 10]`, `silent_tail: false` and
`overlap_seconds: 1`.
"""

import argparse
from pathlib import Path

import numpy as np
import torch

from qbe_py.arrays import Floats
from qbe_py.audio.decode import read
from qbe_py.store.streams import StreamFile
from qbe_py.tokenizers.excerpt import to_length
from qbe_py.tokenizers.student import WEIGHTS, network
from qbe_py.tokenizers.student.network import BANDS, STACK

WIDTH = 256
DIMENSIONS = 128
BATCH_FRAMES = 3072
WARPS = np.exp(np.linspace(-0.2, 0.2, 21))
TELEPHONE_BANDS = 30


def corpus(shards: list[Path]) -> tuple[Floats, Floats]:
    """All speech end to end: (STACK * frames, bins) spectra and (frames, DIMENSIONS) targets."""
    spectra, targets = [], []
    for file in map(StreamFile, shards):
        for k, clip in enumerate(file.clips):
            targets.append(file.frames(*file.offsets[k : k + 2]).dense()[:, :DIMENSIONS])
            samples, rate = read(clip)
            assert rate == network.SAMPLE_RATE
            power = to_length(network.spectra(samples), STACK * len(targets[-1]))
            spectra.append(power / network.loudness(power @ network.bank()))
    return np.concatenate(spectra), np.concatenate(targets)


def batch(spectra: Floats, targets: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    length = STACK * int(rng.choice([24, 32, 48, 96]))
    count = STACK * BATCH_FRAMES // length

    def each(low: float, high: float) -> Floats:
        return rng.uniform(low, high, (count, 1, 1)).astype(np.float32)

    def colour(decibels: float) -> Floats:
        waves = np.cos(np.pi * np.outer(np.arange(1, 7), np.linspace(0, 1, BANDS)))
        amplitudes = rng.normal(0, decibels, (count, 1, 6)) / np.arange(1, 7)
        return 10 ** (amplitudes @ waves / 10).astype(np.float32)

    starts = rng.integers(len(spectra) - 2 * length, size=(count, 1))
    rows = (starts + np.arange(length) * np.exp(each(-0.3, 0.3))[:, 0]).astype(int)
    energies = spectra[rows] @ np.stack([network.bank(w) for w in rng.choice(WARPS, count)])
    lags = np.subtract.outer(np.arange(length), np.arange(length))
    echo = np.where(lags > 0, np.exp(-lags.clip(0) / rng.uniform(1, 5)), 0).astype(np.float32)
    energies += 10 ** each(-5, -0.8) * (echo @ energies)
    energies += 10 ** each(-8, -2) * np.roll(energies, 1, axis=0)
    hiss = np.exp(0.4 * rng.standard_normal(energies.shape, np.float32)) * colour(8)
    energies = (energies + 10 ** each(-8, -3) * hiss) * colour(6) * 10 ** each(-1, 0.8)
    energies[rng.random(count) < 0.3, :, TELEPHONE_BANDS + rng.integers(-2, 2) :] *= 1e-6
    return network.inputs(energies), targets[rows[:, 1::STACK] // STACK]


def initial_weights() -> dict[str, torch.Tensor]:
    shapes = {"first": (3 * STACK * BANDS, WIDTH), "last": (WIDTH, DIMENSIONS)}
    for k in range(len(network.DILATIONS)):
        shapes |= {f"wide{k}": (3 * WIDTH, WIDTH), f"narrow{k}": (WIDTH, WIDTH)}
    weights = {f"{k}.weight": torch.randn(shape) / shape[0] ** 0.5 for k, shape in shapes.items()}
    weights |= {f"{k}.bias": torch.zeros(shape[1]) for k, shape in shapes.items()}
    return {name: weight.requires_grad_() for name, weight in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("shards", nargs="+", type=Path, help="the teacher's stream files")
    parser.add_argument("--steps", type=int, default=3000)
    args = parser.parse_args()
    torch.manual_seed(0)
    rng, weights = np.random.default_rng(0), initial_weights()
    spectra, targets = corpus(args.shards)
    matrices, biases = ([w for w in weights.values() if w.ndim == n] for n in (2, 1))
    optimisers = [torch.optim.Muon(matrices, weight_decay=0.05), torch.optim.Adam(biases)]
    for step in range(args.steps):
        inputs, wanted = map(torch.from_numpy, batch(spectra, targets, rng))
        halved = {name: weight.bfloat16() for name, weight in weights.items()}
        outputs = network.forward(inputs.bfloat16(), halved, torch).float()
        loss = 1 - torch.cosine_similarity(outputs, wanted, dim=-1).mean()
        loss.backward()
        for optimiser, rate in zip(optimisers, (0.02, 0.003), strict=True):
            optimiser.param_groups[0]["lr"] = rate * min((step + 1) / 50, 1 - step / args.steps)
            optimiser.step()
            optimiser.zero_grad()
        if step % 100 == 0:
            print(f"step {step}: cosine distance {loss.item():.3f}", flush=True)
    np.savez(WEIGHTS, **{name: weight.detach().half().numpy() for name, weight in weights.items()})


if __name__ == "__main__":
    main()
