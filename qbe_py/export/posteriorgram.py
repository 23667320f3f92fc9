"""A picture of one recording's frames."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from qbe_py.errors import InputError
from qbe_py.export.picture import save_figure
from qbe_py.settings import choices
from qbe_py.store.streams import StreamFile

SECONDS = 30


def plot_stream(stream: StreamFile, recording: str | None, start: float, out: Path) -> None:
    names = [clip.name for clip in stream.clips]
    if not names or recording not in (None, *names):
        hint = choices(recording or "", names[:1000]) if names else "It is empty"
        raise InputError(f"{stream.path}: has no recording {recording or ''}. {hint}")
    number = names.index(recording) if recording else 0
    first, last = stream.offsets[number : number + 2]
    if not 0 <= start < (last - first) / stream.rate:
        raise InputError(f"{names[number]} lasts {stream.durations[number]:.2f} s: no {start} s")
    first += int(start * stream.rate)
    frames = stream.frames(first, min(last, first + int(SECONDS * stream.rate))).dense()

    figure = Figure(figsize=(12, 5), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel="Seconds", ylabel="Dimension")
    colours, low, high = "RdBu_r", -np.abs(frames).max(), np.abs(frames).max()
    if stream.file.attrs["distance"] != "cosine":
        colours, low, high = "Greys", 0, 1
        if frames.shape[1] > 200:
            # Most of a large mixture's components are never likely in one recording.
            frames = frames[:, np.sort(np.argsort(-frames.max(axis=0))[:200])]
            axes.set(ylabel="The 200 classes that peak highest")
    extent = (start, start + len(frames) / stream.rate, -0.5, frames.shape[1] - 0.5)
    image = axes.imshow(
        frames.T,
        colours,
        vmin=low,
        vmax=high,
        aspect="auto",
        origin="lower",
        extent=extent,
        interpolation="none",
    )
    figure.colorbar(image)
    axes.set_title(f"{names[number]}: {stream.file.attrs['tokenizer']}", parse_math=False)
    save_figure(figure, out)
