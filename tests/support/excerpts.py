import numpy as np

from qbe_py.audio.clip import Clip
from qbe_py.tokenizers.excerpt import Excerpt


def excerpt(samples=None, rate=16000, streams=None, name="clip", speaker="", start=0.0, **fields):
    """An excerpt held in memory, of samples, of streams at 100 frames a second, or of both."""
    streams = streams or {}
    duration = len(next(iter(streams.values()))) / 100 if samples is None else len(samples) / rate
    return Excerpt(
        Clip(name, f"{name}.wav", speaker=speaker),
        start,
        duration,
        audio=lambda: (np.asarray(samples, np.float32), rate),
        stream=streams.__getitem__,
        **fields,
    )
