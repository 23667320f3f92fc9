"""Jobs that gather an experiment's systems, whose files lie in folders named after them."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from qbe_py.errors import InputError
from qbe_py.evaluation import experiment
from qbe_py.evaluation.artifacts import read_rows, read_split

_LOWER_IS_BETTER = ("eer", "min_cnxe")


def tabulate(metrics: Sequence[Path], out: Path, choices: Sequence[Path] = ()) -> None:
    """One row a system. That of a sweep, whose choice is among `choices`, gains its settings."""
    settings = {}
    for path in choices:
        [winner] = (row for row in read_rows(path) if row["chosen"])
        swept = list(winner)[1 : list(winner).index("chosen")]
        settings[path.parent.name] = {name: winner[name] for name in swept}
    experiment.tabulate({path.parent.name: path for path in metrics}, out, settings)


def choose(
    hits: Sequence[Path],
    values: list[dict[str, str]],
    metric: str,
    reference: Path,
    manifest: Path,
    out: Path,
) -> None:
    """One row a candidate of a sweep, with its `values` and dev's figures. The first wins a tie."""
    figures = [read_split(path, reference, manifest).figures() for path in hits]
    if metric not in figures[0]:
        raise InputError(f"{reference}: its labels do not locate words, so there is no {metric}")
    best = (min if metric in _LOWER_IS_BETTER else max)(figures, key=lambda own: own[metric])
    rows = [
        {"candidate": path.parent.name, **settings, "chosen": "yes" if own is best else None}
        | {f"dev_{name}": value for name, value in own.items()}
        for path, settings, own in zip(hits, values, figures, strict=True)
    ]
    experiment.write_table(rows, out)


def tabulate_sweep(choice: Path, metrics: Path, out: Path) -> None:
    """The rows of `choose`, with eval's figures in the winner's alone."""
    reported, rows = experiment.row_of(metrics), read_rows(choice)
    experiment.write_table([row | reported if row["chosen"] else row for row in rows], out)


def det_figure(hits: Sequence[Path], reference: Path, manifest: Path, out: Path) -> None:
    from qbe_py.evaluation import figures

    figures.det_figure({path.parent.name: path for path in hits}, reference, out, manifest)


def combination_figure(metrics: Sequence[Path], out: Path) -> None:
    from qbe_py.evaluation import figures

    with TemporaryDirectory() as folder:
        tabulate(metrics, Path(folder, "table.tsv"))
        figures.combination_figure(Path(folder, "table.tsv"), out)
