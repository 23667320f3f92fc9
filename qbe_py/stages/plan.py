"""What each job of the workflow reads, worked out from the config.

Settings reach a job as JSON in its `params`, so Snakemake reruns just the jobs whose settings
change. `VERSIONS` are there too, since Snakemake does not see changes in imported code.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from qbe_py.config import Config
from qbe_py.errors import InputError
from qbe_py.search.system import System
from qbe_py.spelling.options import SpellingOptions
from qbe_py.stages.sweeps import Candidate, candidates
from qbe_py.tokenizers.base import Tokenizer
from qbe_py.tokenizers.graph import Graph, ancestry, own_settings_of

VERSIONS = {"tokenizers": 2, "spell": 1, "detect": 1, "rescore": 2, "normalise": 2, "evaluate": 3}


class Site(NamedTuple):
    """A split of an experiment."""

    experiment: str
    split: str

    def path(self, folder: str, name: str) -> str:
        return f"results/{self.experiment}/{folder}/{self.split}/{name}"

    def manifest(self, part: str) -> str:
        return self.path("manifests", f"{part}.json")


class Plan:
    def __init__(self, settings: Mapping[str, Any], files: Sequence[Path] = ()) -> None:
        self.config = Config.parse(settings, files)
        self.experiment = cache(self.config.experiment)
        self.candidates = cache(partial(candidates, self.config))
        self._systems = cache(self._all_systems)
        self._stages = cache(self._all_stages)
        self._graph = cache(self._all_tokenizers)
        self._files = cache(lambda experiment, name: self._graph(experiment)[name].files())

    def system(self, name: str, experiment: str) -> System:
        """One of the config's systems, or a sweep's candidate."""
        return self._systems(experiment).get(name) or self.config.system(name, experiment)

    def stage(self, experiment: str, key: str) -> System:
        """The settings that a folder of detections or of rescored hits is named after."""
        return self._stages(experiment)[key]

    def choosing_site(self, experiment: str, sweep: str) -> Site:
        if not (dev := self.experiment(experiment).dev):
            raise InputError(
                f"sweep {sweep}: the experiment {experiment} has no dev split to choose on, and a "
                "choice made on eval would flatter the winner"
            )
        return Site(experiment, dev)

    def corpus_root(self, experiment: str) -> Path:
        if self.synthesised(experiment):
            return Path("results/demo/corpus")
        return self.config.root() / experiment

    def synthesised(self, experiment: str) -> bool:
        return experiment == "demo" and not self.experiment(experiment).layout().root

    def fingerprint(self, site: Site, part: str) -> str:
        from qbe_py.stages.manifests import fingerprint

        if self.synthesised(site.experiment):
            return ""
        corpus = self.experiment(site.experiment).layout()
        return fingerprint(corpus, self.corpus_root(site.experiment), site.split, part)

    def is_archive(self, site: Site) -> bool:
        """Whether the split has no queries, so that no figure suffers if a recording is skipped."""
        from qbe_py.stages.manifests import has_queries

        if self.synthesised(site.experiment):
            return False
        corpus = self.experiment(site.experiment).layout()
        return not has_queries(corpus, self.corpus_root(site.experiment), site.split)

    def shards(self, experiment: str) -> int:
        return self.experiment(experiment).shards or self.config.shards

    def graph(self, experiment: str, *names: str) -> Graph:
        return ancestry(self._graph(experiment), names)

    def graph_json(self, experiment: str, *names: str) -> str:
        graph = self.graph(experiment, *names)
        return json.dumps({key: own_settings_of(tokenizer) for key, tokenizer in graph.items()})

    def versions(self, experiment: str, name: str) -> list[int]:
        return [VERSIONS["tokenizers"], *(t.version for t in self.graph(experiment, name).values())]

    def outside_files(self, experiment: str, name: str) -> list[str]:
        graph = self.graph(experiment, name)
        return [str(path) for key in graph for path in self._files(experiment, key)]

    def model(self, site: Site, name: str) -> str:
        """The model with which a tokenizer encodes this split."""
        tokenizer = self._graph(site.experiment)[name]
        home = site if tokenizer.trained else self._home(site, tokenizer.train_on, name)
        if self._design(home.experiment, name) != self._design(site.experiment, name):
            raise InputError(
                f"tokenizer {name} is trained in the experiment {home.experiment}, where its "
                f"settings are not those of {site.experiment}"
            )
        return home.path("models", f"{name}.h5")

    def models(self, site: Site, name: str, own: bool = True) -> list[str]:
        graph = self.graph(site.experiment, name)
        return [self.model(site, k) for k, t in graph.items() if t.learns and (own or k != name)]

    def streams(self, site: Site, names: Sequence[str], shard: str | None = None) -> list[str]:
        shards = [shard] if shard else range(self.shards(site.experiment))
        return [site.path("streams", f"{name}/{k}.h5") for name in names for k in shards]

    def stored_inputs(self, experiment: str, name: str) -> list[str]:
        graph = self._graph(experiment)
        return [key for key in graph[name].inputs() if not graph[key].inline]

    def examples(self, site: Site, system: System) -> list[str]:
        form = "trimmed" if system.trim else "queries"
        names = () if system.given == "typed" else system.streams
        return [site.path("streams", f"{name}/{form}.h5") for name in names]

    def spelling(self, experiment: str) -> SpellingOptions:
        """Its files are found from the data root."""
        return self.experiment(experiment).spelling.checked().under(self.config.root())

    def spelling_files(self, experiment: str) -> list[str]:
        from qbe_py.alignment.transcripts import transcript_files

        options = self.spelling(experiment)
        named = [path for path in options.files() if not path.is_dir()]
        return sorted({*map(str, [*named, *transcript_files(options.transcript_paths())])})

    def spelled(self, site: Site, system: System) -> list[str]:
        """The file of the queries' spellings, if the system is to use them."""
        language = self.spelling(site.experiment).language
        if system.given == "typed" and not language:
            raise InputError(
                f"experiment {site.experiment}: a system with `given: typed` needs "
                "`spelling: {language: CODE}`"
            )
        used = language and system.given != "spoken"
        return [site.path("spelled", f"{_key(system.first_pass())}.h5")] if used else []

    def detections(
        self, site: Site, system: System, batch: int, archive: str | None = None
    ) -> list[str]:
        """The first pass of the site's queries over a split's recordings, by default its own."""
        folder = f"{_key(system.first_pass())}/{archive or site.split}"
        shards = range(self.shards(site.experiment))
        return [site.path("detections", f"{folder}/{batch}.{shard}.h5") for shard in shards]

    def final_hits(self, site: Site, system: System) -> list[str]:
        batches = range(self.config.query_shards)
        if system.rescoring() == system.first_pass():
            return [path for batch in batches for path in self.detections(site, system, batch)]
        return [site.path("rescored", f"{_key(system.rescoring())}/{k}.h5") for k in batches]

    def feedback_site(self, site: Site, system: System) -> Site | None:
        """The dev split, if feedback may draw on it: its streams must come from the same models."""
        dev = self.experiment(site.experiment).dev
        if not system.feedback or dev in (None, site.split):
            return None
        other = Site(site.experiment, str(dev))
        alike = all(self.models(site, name) == self.models(other, name) for name in system.streams)
        return other if alike else None

    def _all_candidates(self, experiment: str) -> list[Candidate]:
        return [each for name in self.config.sweeps for each in self.candidates(experiment, name)]

    def _all_systems(self, experiment: str) -> dict[str, System]:
        systems = {name: self.config.system(name, experiment) for name in self.config.systems}
        return systems | {each.name: each.system for each in self._all_candidates(experiment)}

    def _all_stages(self, experiment: str) -> dict[str, System]:
        systems = self._systems(experiment).values()
        stages = (
            stage for system in systems for stage in (system.first_pass(), system.rescoring())
        )
        return {_key(stage): stage for stage in stages}

    def _all_tokenizers(self, experiment: str) -> Graph:
        graph = dict(self.config.graph(experiment))
        for candidate in self._all_candidates(experiment):
            graph |= candidate.tokenizers
        return graph

    def _design(self, experiment: str, name: str) -> list[Tokenizer]:
        graph = self.graph(experiment, name)
        return [msgspec.structs.replace(tokenizer, train_on="") for tokenizer in graph.values()]

    def _home(self, site: Site, train_on: str, name: str) -> Site:
        if train_on == "archive":
            return site
        if train_on == "train":
            return Site(site.experiment, self.experiment(site.experiment).training_split())
        experiment, _, split = train_on.partition("/")
        if not split or experiment not in self.config.experiments:
            raise InputError(
                f"tokenizer {name}: `train_on` is `{train_on}`, and not `train`, `archive` or "
                "EXPERIMENT/SPLIT"
            )
        return Site(experiment, split)


def _key(stage: System) -> str:
    """Systems share a stage's files where its settings are the same, whatever their names."""
    return f"{stage.streams[0]}-{hashlib.sha256(msgspec.json.encode(stage)).hexdigest()[:8]}"


def as_json(value: Any) -> str:
    return msgspec.json.encode(value).decode()
