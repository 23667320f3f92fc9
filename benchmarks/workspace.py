"""The streams and hits that benchmarks work on, built by the workflow and kept between runs."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from qbe_py.config import Config
from qbe_py.evaluation.experiment import read_split
from qbe_py.evaluation.ranking import precisions

CONFIG = Path(__file__).with_name("config.yaml")
FOLDER = Path("results/benchmarks")


class Workspace:
    def __init__(self, data: Path) -> None:
        self.data, self.config = data.absolute(), Config.load(CONFIG)
        self._made: set[str] = set()

    def experiment(self, name: str) -> str:
        """The demo stands in for a corpus that is missing, and its rows say `synthetic`."""
        return name if (self.data / name).is_dir() else "demo"

    def make(self, targets: Sequence[str]) -> list[Path]:
        if not (missing := [t for t in targets if t not in self._made]):
            return [FOLDER / "results" / target for target in targets]
        FOLDER.mkdir(parents=True, exist_ok=True)
        command = [sys.executable, "-m", "qbe_py", "run", *(f"results/{t}" for t in missing)]
        command += ["--directory", str(FOLDER), "--configfile", str(CONFIG)]
        command += ["--config", f"data={self.data}", "--rerun-incomplete", "--quiet", "all"]
        subprocess.run(command, check=True)
        self._made.update(missing)
        return self.make(targets)

    def streams(
        self, experiment: str, tokenizer: str, form: str = "queries"
    ) -> tuple[Path, list[Path]]:
        """The queries' file and the shards of the split that is reported."""
        settings = self.config.experiment(experiment)
        names = [form, *range(settings.shards or self.config.shards)]
        folder = f"{experiment}/streams/{settings.eval}/{tokenizer}"
        queries, *shards = self.make([f"{folder}/{name}.h5" for name in names])
        return queries, shards

    def truth(self, experiment: str) -> list[Path]:
        """The reference and the manifest."""
        folder = f"{experiment}/manifests/{self.config.experiment(experiment).eval}"
        return self.make([f"{folder}/reference.json", f"{folder}/queries.json"])

    def hits(self, experiment: str, systems: Sequence[str]) -> list[Path]:
        return self.make([f"{experiment}/{system}/hits.tsv" for system in systems])

    def map(self, experiment: str, hits: Path) -> float:
        return float(precisions(read_split(hits, *self.truth(experiment)).trials)[0].mean())
