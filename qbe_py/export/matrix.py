"""A picture of a query's distances to part of a recording, with the path of a hit."""

from pathlib import Path

from matplotlib.figure import Figure

from qbe_py.export.picture import save_figure
from qbe_py.matching.paths import Match


def plot_match(match: Match, query: str, recording: str, out: Path) -> None:
    height, width = (frames / match.rate for frames in match.distances.shape)
    figure = Figure(figsize=(12, 4), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(
        match.distances,
        "Greys_r",
        aspect="auto",
        origin="lower",
        extent=(match.start, match.start + width, 0, height),
        interpolation="none",
    )
    in_query, in_recording = ((frames + 0.5) / match.rate for frames in match.path)
    axes.plot(match.start + in_recording, in_query, color="tab:orange", linewidth=2)
    figure.colorbar(image, label="Distance")
    axes.set(xlabel="Seconds of the recording", ylabel="Seconds of the query")
    title = f"{query} in {recording}: a mean distance of {match.cost:.3f} along the path"
    axes.set_title(title, parse_math=False)
    save_figure(figure, out)
