"""Tiny phnrec model folders of random weights, and a plain forward pass."""

import numpy as np

BANDS = 5
CONFIG = f"""[source]
sample_freq=8000

[posteriors]
system=LCRC
length=31

[melbanks]
nbanks={BANDS}
lower_freq=64
higher_freq=4000
vector_size=200
vector_step=80
preem_coef=0.0

[offlinenorm]
sent_mean_norm=true
"""
WINDOWS = {"band0": np.hamming(31)[:16], "band1": np.hamming(31)[15:]}


def write_model(folder, seed=0, text=False, phones=6, hidden=21):
    """Write a model folder, binary or text, and give each net's (w1, w2, b1, b2, mean, dev)."""
    rng = np.random.default_rng(seed)
    for name in ("weights", "norms", "windows", "dicts"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "config").write_text(CONFIG)
    (folder / "dicts/phonemes").write_text("".join(f"p{i}\n" for i in range(phones)))
    for name, window in WINDOWS.items():
        np.savetxt(folder / f"windows/{name}.window", window[None])
    outputs = 3 * phones + 3
    nets = {}
    for name, inputs in [("band0", 11 * BANDS), ("band1", 11 * BANDS), ("merger", 2 * outputs)]:
        shapes = [(hidden, inputs), (outputs, hidden), hidden, outputs, inputs]
        arrays = [*(rng.normal(size=shape) for shape in shapes), rng.uniform(0.1, 0.3, inputs)]
        nets[name] = [array.astype("<f4") for array in arrays]
        (_write_text if text else _write_binary)(folder, name, nets[name])
    return nets


def _write_binary(folder, name, arrays):
    header = np.array([2, *arrays[0].shape[::-1], len(arrays[1])], "<i4")
    padded = [np.pad(array, [(0, -size % 4) for size in array.shape]) for array in arrays]
    (folder / f"weights/{name}.nbin").write_bytes(b"".join(a.tobytes() for a in [header, *padded]))


def _write_text(folder, name, arrays):
    words = ["weigvec", "weigvec", "biasvec", "biasvec", "vec", "vec"]
    vectors = [
        f"{word} {array.size}\n" + "".join(f"{value}\n" for value in array.ravel())
        for word, array in zip(words, arrays, strict=True)
    ]
    (folder / f"weights/{name}.weights").write_text("".join(vectors[:4]))
    (folder / f"norms/{name}.norms").write_text("".join(vectors[4:]))


def plain_posteriors(nets, samples):
    """One frame at a time, in float64."""

    def mel(hertz):
        return 1127 * np.log(1 + hertz / 700)

    def forward(name, inputs):
        w1, w2, b1, b2, mean, dev = nets[name]
        outputs = np.exp(w2 @ (1 / (1 + np.exp(-w1 @ ((inputs - mean) * dev) - b1))) + b2)
        return outputs / outputs.sum()

    edges = np.linspace(mel(64), mel(4000), BANDS + 2)
    bins = np.arange(3, 128)
    bank = [np.interp(mel(bins * 31.25), edges[b : b + 3], [0, 1, 0]) for b in range(BANDS)]
    energies = []
    for start in range(0, len(samples) - 199, 80):
        spectrum = np.fft.rfft(32768 * samples[start : start + 200] * np.hamming(200), 256)
        energies.append([np.log(e) if e else 0 for e in np.dot(bank, abs(spectrum[bins]) ** 2)])
    energies = np.array(energies) - np.mean(energies, axis=0)
    cosines = [np.sqrt(2 / 16) * np.cos(np.pi * k * (np.arange(16) + 0.5) / 16) for k in range(11)]
    rows = []
    for t in range(len(energies)):
        halves = []
        for name, first in [("band0", t - 15), ("band1", t)]:
            context = energies[np.clip(range(first, first + 16), 0, len(energies) - 1)]
            inputs = [band * WINDOWS[name] @ cosine for band in context.T for cosine in cosines]
            halves.extend(np.log(forward(name, np.array(inputs))))
        rows.append(forward("merger", np.array(halves)))
    return np.array(rows)
