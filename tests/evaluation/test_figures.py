import matplotlib
import pytest

from qbe_py.evaluation.experiment import evaluate, tabulate
from qbe_py.evaluation.figures import combination_figure, det_figure
from support.scoring import write_split


@pytest.mark.parametrize("synthetic", [True, False])
def test_figures_name_their_systems_and_synthetic_speech(tmp_path, synthetic):
    hits, reference, _ = write_split(tmp_path, 0, synthetic=synthetic)
    evaluate(hits, reference, tmp_path / "metrics.tsv")
    systems = ["gmm", "matrix-2", "matrix-3", "matrix-3+prf", "score-2", r"_$\odd$"]
    tabulate(dict.fromkeys(systems, tmp_path / "metrics.tsv"), tmp_path / "table.tsv")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        combination_figure(tmp_path / "table.tsv", tmp_path / "combination.svg")
        det_figure(dict.fromkeys(systems, hits), reference, tmp_path / "det.svg")
    combination, det = ((tmp_path / f"{name}.svg").read_text() for name in ("combination", "det"))
    assert ("synthetic speech" in combination) == ("synthetic speech" in det) == synthetic
    assert ">3<" in combination and "score combination" in combination
    assert all(f">{system} (EER" in det for system in systems)
