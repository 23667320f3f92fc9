"""Jobs that gather an experiment's systems, whose files lie in folders named after them."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory


def tabulate(metrics: Sequence[Path], out: Path) -> None:
    from qbe_py.evaluation import experiment

    experiment.tabulate({path.parent.name: path for path in metrics}, out)


def det_figure(hits: Sequence[Path], reference: Path, manifest: Path, out: Path) -> None:
    from qbe_py.evaluation import figures

    figures.det_figure({path.parent.name: path for path in hits}, reference, out, manifest)


def combination_figure(metrics: Sequence[Path], out: Path) -> None:
    from qbe_py.evaluation import figures

    with TemporaryDirectory() as folder:
        tabulate(metrics, Path(folder, "table.tsv"))
        figures.combination_figure(Path(folder, "table.tsv"), out)
