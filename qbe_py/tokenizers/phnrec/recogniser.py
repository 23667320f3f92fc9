"""The forward pass of a split temporal context recogniser (Schwarz 2009), as `phnrec -t post`."""

import configparser
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from qbe_py.arrays import Floats
from qbe_py.errors import InputError
from qbe_py.features.cepstra import dct_basis
from qbe_py.features.mel import mel_bank
from qbe_py.features.spectrum import FRAME_RATE, INT16_SCALE, power_spectra
from qbe_py.tokenizers.mixture import log_sum_exp
from qbe_py.tokenizers.phnrec.net import net_files, read_net

HALVES = ("band0", "band1")
"""The left and the right context, which share the centre frame."""
HALF_FRAMES = 16
COEFFICIENTS = 11
BLOCK_FRAMES = 512
FIXED_SETTINGS = {
    ("posteriors", "system"): "LCRC",
    ("posteriors", "length"): "31",
    ("posteriors", "add_c0"): "true",
    ("posteriors", "hamming"): "false",
    ("melbanks", "preem_coef"): "0.0",
    ("offlinenorm", "sent_var_norm"): "false",
}
"""What all four published models share. Other values would need another forward pass."""


def model_files(folder: Path) -> list[Path]:
    windows = [folder / "windows" / f"{half}.window" for half in HALVES]
    nets = [path for name in (*HALVES, "merger") for path in net_files(folder, name)]
    return [folder / "config", *windows, *nets]


class Recogniser:
    def __init__(self, folder: Path) -> None:
        self._read_config(folder / "config")
        self.transforms = [_transform(folder / "windows" / f"{half}.window") for half in HALVES]
        self.halves = [read_net(net_files(folder, half)) for half in HALVES]
        self.merger = read_net(net_files(folder, "merger"))
        inputs = [len(net.mean) for net in (*self.halves, self.merger)]
        expected = [self.bands * COEFFICIENTS] * 2 + [sum(len(net.bias) for net in self.halves)]
        if inputs != expected:
            raise InputError(f"{folder}: the config and the networks are not of the same model")

    def _read_config(self, path: Path) -> None:
        config = configparser.ConfigParser(interpolation=None)
        try:
            config.read_string(path.read_text(encoding="utf-8-sig"), path.name)
            self.rate = config.getint("source", "sample_freq")
            self.bands = config.getint("melbanks", "nbanks")
            self.low = config.getfloat("melbanks", "lower_freq")
            self.high = config.getfloat("melbanks", "higher_freq")
            self.width = config.getint("melbanks", "vector_size")
            self.step = config.getint("melbanks", "vector_step")
            self.removes_mean = config.getboolean("offlinenorm", "sent_mean_norm")
        except (configparser.Error, ValueError) as error:
            raise InputError(f"{path}: not the config of a phnrec model ({error})") from error
        fixed = FIXED_SETTINGS | {("melbanks", "vector_step"): str(self.rate // FRAME_RATE)}
        for (section, key), value in fixed.items():
            if config.get(section, key, fallback=value) != value:
                raise InputError(f"{path}: only models with {key}={value} can be run")

    def log_energies(self, samples: Floats) -> Floats:
        """(frames, bands) of samples in [-1, 1]. Frame t starts at sample t * step."""
        padded = np.pad(samples * INT16_SCALE, (0, max(0, self.width - len(samples))))
        spectra = power_spectra(sliding_window_view(padded, self.width)[:: self.step])
        bins = spectra.shape[1]
        hertz = self.rate / 2 / (bins - 1)
        used = slice(int(self.low / hertz + 1.5), int(self.high / hertz - 0.5) + 1)
        bank = mel_bank(self.bands, bins, self.rate, self.low, self.high)
        energies = spectra[:, used] @ bank[used]
        return np.log(energies, out=np.zeros_like(energies), where=energies > 0)

    def logits(self, energies: Floats) -> Floats:
        """(frames, 3 * phones + 3) merger outputs before the softmax, from normalised energies."""
        padded = np.pad(energies, ((HALF_FRAMES - 1, HALF_FRAMES - 1), (0, 0)), mode="edge")
        windows = sliding_window_view(padded, HALF_FRAMES, axis=0)
        left, right = windows[: len(energies)], windows[HALF_FRAMES - 1 :]
        count = -(-len(energies) // BLOCK_FRAMES)
        pairs = zip(np.array_split(left, count), np.array_split(right, count), strict=True)
        return np.concatenate([self._merged(contexts) for contexts in pairs])

    def _merged(self, contexts: tuple[Floats, Floats]) -> Floats:
        """Each context is (frames, bands, 16)."""
        outputs = []
        for context, transform, net in zip(contexts, self.transforms, self.halves, strict=True):
            inputs = (context.reshape(-1, HALF_FRAMES) @ transform).reshape(len(context), -1)
            logits = net.logits(inputs)
            outputs.append(logits - log_sum_exp(logits.copy(), axis=1)[:, None])
        return self.merger.logits(np.hstack(outputs))


def _transform(path: Path) -> Floats:
    """(16, 11): a half's window, then the DCT."""
    try:
        window = np.array(path.read_bytes().split(), np.float32).reshape(HALF_FRAMES, 1)
    except ValueError as error:
        raise InputError(f"{path}: expected {HALF_FRAMES} numbers") from error
    return window * dct_basis(HALF_FRAMES, COEFFICIENTS)
