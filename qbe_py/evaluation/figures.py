"""Plots, in the format that the file's extension names."""

from collections.abc import Mapping
from pathlib import Path
from statistics import NormalDist

import numpy as np
import polars as pl
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qbe_py.arrays import Floats
from qbe_py.evaluation.artifacts import read_split
from qbe_py.evaluation.detection import Rates, decided, maximum_twv, sweep
from qbe_py.evaluation.outcomes import Outcomes
from qbe_py.export.picture import save_figure

_FALSE_ALARM_TICKS = (0.001, 0.01, 0.1, 1, 5, 10, 20, 40, 60, 80)
_MISS_TICKS = (0.1, 1, 5, 10, 20, 40, 60, 80, 90, 95, 99)


def combination_figure(table: Path, out: Path) -> None:
    """Figures 3 and 4 of Wang et al. (2013): MAP and EER against the number of tokenizers."""
    rows = pl.read_csv(table, separator="\t", schema_overrides={"system": pl.String})
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    panels = dict(zip(("map", "eer"), figure.subplots(1, 2), strict=True))
    for method, shift, style in (("matrix", -0.06, "o-"), ("score", 0.06, "s--")):
        count = pl.col("system").replace("gmm", f"{method}-1").str.extract(rf"^{method}-(\d+)$")
        points = rows.with_columns(count=count.cast(int)).drop_nulls("count").sort("count")
        for metric, axes in panels.items():
            place = points["count"] + shift
            (line,) = axes.plot(place, points[metric], style, label=f"{method} combination")
            low, high = points[f"{metric}_low"], points[f"{metric}_high"]
            axes.vlines(place, low, high, color=line.get_color(), alpha=0.5)
            axes.set(xlabel="Tokenizers", ylabel=metric.upper())
            axes.locator_params(axis="x", integer=True)
            axes.grid(True, alpha=0.3)
    panels["map"].legend()
    title = "Combining tokenizers, with 95% intervals over queries"
    figure.suptitle(_titled(title, "synthetic" in rows["speech"]))
    save_figure(figure, out)


def det_figure(
    hits: Mapping[str, Path], reference: Path, out: Path, manifest: Path | None = None
) -> None:
    """One DET curve a system, over all query-recording trials, best first in the legend."""
    curves, synthetic = {}, False
    for system, path in hits.items():
        judged = read_split(path, reference, manifest)
        curves[system], synthetic = sweep(judged.trials).pooled, judged.reference.synthetic
    ranked = sorted(curves, key=lambda system: float(curves[system].eer()))
    labelled = {f"{system} (EER {curves[system].eer():.1%})": curves[system] for system in ranked}
    det_plot(labelled, _titled("Detection error trade-off", synthetic), out)


def det_plot(curves: Mapping[str, Rates], title: str, out: Path) -> None:
    """Miss against false-alarm rate, both on the scale of normal deviates."""
    figure = Figure(figsize=(10, 7), layout="constrained")
    axes = figure.subplots()
    colours = colormaps["tab10"]
    for number, (label, curve) in enumerate(curves.items()):
        axes.plot(
            _deviates(curve.false_alarm),
            _deviates(curve.miss),
            label=label,
            drawstyle="steps-post",
            color=colours(number % colours.N),
            linestyle=("-", "--", ":", "-.")[number // colours.N % 4],
        )
    axes.axline((0, 0), slope=1, color="grey", linewidth=0.5)
    for axis, percents in ((axes.xaxis, _FALSE_ALARM_TICKS), (axes.yaxis, _MISS_TICKS)):
        axis.set_ticks(_deviates(np.array(percents) / 100), [f"{tick:g}" for tick in percents])
    axes.set(xlim=axes.get_xticks()[[0, -1]], ylim=axes.get_yticks()[[0, -1]])
    axes.set(xlabel="False alarms (%)", ylabel="Misses (%)", title=title)
    axes.grid(alpha=0.3)
    _legend(axes, list(curves))
    save_figure(figure, out)


def twv_plot(outcomes: Outcomes, beta: float, out: Path) -> None:
    """The term-weighted value against the threshold."""
    mtwv, best = maximum_twv(sweep(outcomes), beta)
    scores = outcomes.score if len(outcomes.score) else np.zeros(1)
    thresholds = np.append(np.linspace(scores.min(), scores.max(), 1000), min(best, scores.max()))
    curve = sweep(outcomes, np.unique(thresholds)[::-1])
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.plot(curve.thresholds, curve.term_weighted.twv(beta), label="TWV")
    axes.plot(best, mtwv, "o", label=f"MTWV {mtwv:.4f}")
    lowest = 0.0
    if outcomes.decision is not None:
        atwv = decided(outcomes, outcomes.decision).twv(beta).mean()
        axes.axhline(atwv, color="grey", linestyle="--", label=f"ATWV {atwv:.4f}")
        lowest = min(atwv, 0)
    axes.set(
        xlabel="Threshold", ylim=(lowest - 0.25, 1), title=f"Term-weighted value, β = {beta:g}"
    )
    axes.grid(alpha=0.3)
    axes.legend()
    save_figure(figure, out)


def _deviates(probabilities: Floats) -> Floats:
    inverse = np.vectorize(NormalDist().inv_cdf)
    return inverse(np.clip(probabilities, 1e-9, 1 - 1e-9))


def _legend(axes: Axes, labels: list[str]) -> None:
    """Beside the plot. Users' names are shown as they are, never as mathematics."""
    lines = axes.get_lines()[: len(labels)]
    legend = axes.legend(lines, labels, loc="upper left", bbox_to_anchor=(1, 1), handlelength=3)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _titled(title: str, synthetic: bool) -> str:
    return f"{title} (synthetic speech)" if synthetic else title
