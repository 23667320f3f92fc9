"""The archives that the rescorer learns from: dev splits, clean and as if from the field."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from scipy.signal import fftconvolve, lfilter

from qbe_py.arrays import Floats

_FIELD_MINUTES = 15
_REVERBERATION_SECONDS = (0.2, 0.9)
_DIRECT_TO_REVERBERANT_DB = (-3, 10)
_SPEECH_TO_NOISE_DB = (5, 25)
_GAIN_DB = (-24, 0)


class Split(NamedTuple):
    path: str
    """Under the data folder."""
    language: str
    voice: str
    """The eSpeak NG voice that reads its words."""
    has_word_times: bool = True
    most_minutes: float | None = None


TRAINING_SPLITS = (
    Split("mboshi/dev", "mboshi", "sw"),
    Split("kichwa/dev", "kichwa", "qu", has_word_times=False),
    Split("digits/dev", "english", "en-us"),
    Split("librispeech/train", "english", "en-us", most_minutes=30),
)


def clean_audio(split: Split, data: Path, work: Path) -> Path:
    """The folder of the split's recordings, or of links to as many as it is limited to."""
    source = data / split.path / "audio"
    if split.most_minutes is None:
        return source
    folder = work / "audio" / split.path.replace("/", "-")
    folder.mkdir(parents=True, exist_ok=True)
    for path in _drawn(source, split.most_minutes):
        if not (folder / path.name).exists():
            (folder / path.name).symlink_to(path.resolve())
    return folder


def field_audio(split: Split, data: Path, work: Path) -> Path:
    """A folder of some of the split's recordings, each in a room, in noise, or both."""
    folder = work / "audio" / f"{split.path.replace('/', '-')}-field"
    folder.mkdir(parents=True, exist_ok=True)
    paths = _drawn(data / split.path / "audio", _FIELD_MINUTES)
    for number, path in enumerate(paths):
        if not (target := folder / f"{path.stem}.flac").exists():
            rng = np.random.default_rng(number)
            samples, rate = soundfile.read(path)
            talker, _ = soundfile.read(paths[rng.integers(len(paths))])
            soundfile.write(target, degraded(samples, rate, talker, rng), rate)
    return folder


def degraded(samples: Floats, rate: int, talker: Floats, rng: np.random.Generator) -> Floats:
    """The samples with reverberation, noise, or both. The noise is rumble, hiss or a `talker`."""
    reverberant, noisy = rng.choice([(True, False), (False, True), (True, True)])
    if reverberant:
        samples = fftconvolve(samples, _room_response(rate, rng))[: len(samples)]
    if noisy:
        noise = lfilter([1], [1, -rng.uniform(0.5, 0.98)], rng.normal(size=len(samples)))
        if rng.random() < 1 / 3:
            # Backwards, so that it holds no word that a query could rightly find.
            noise = np.resize(talker[::-1], len(samples))
        level = samples.std() / _ratio(_SPEECH_TO_NOISE_DB, rng)
        samples = samples + noise * level / noise.std()
    return samples * 0.9 / np.abs(samples).max() * _ratio(_GAIN_DB, rng)


def _room_response(rate: int, rng: np.random.Generator) -> Floats:
    """A direct path, and noise that falls by 60 dB."""
    length = round(rng.uniform(*_REVERBERATION_SECONDS) * rate)
    response = rng.normal(size=length) * np.logspace(0, -3, length)
    response /= np.linalg.norm(response) * _ratio(_DIRECT_TO_REVERBERANT_DB, rng)
    response[0] = 1
    return response


def _ratio(decibels: tuple[float, float], rng: np.random.Generator) -> float:
    return 10 ** (rng.uniform(*decibels) / 20)


def _drawn(folder: Path, minutes: float) -> list[Path]:
    """Recordings in a fixed random order, until they last so long."""
    paths, drawn, seconds = sorted(folder.iterdir()), [], 0.0
    for number in np.random.default_rng(0).permutation(len(paths)):
        drawn.append(paths[number])
        seconds += soundfile.info(paths[number]).duration
        if seconds >= 60 * minutes:
            break
    return drawn
