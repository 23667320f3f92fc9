# Input and parameter functions. qbe_py/stages/plan.py decides; these hand it the wildcards.

import functools
import os
import shlex
import sys
from pathlib import Path

from snakemake.settings.types import DeploymentMethod

from qbe_py.errors import InputError
from qbe_py.settings import NAME
from qbe_py.stages.plan import VERSIONS, Plan, Site, as_json
from qbe_py.stages.sweeps import winner


def plainly(function):
    """A fault in the user's input ends the run with its message, not with a traceback."""

    @functools.wraps(function)
    def wrapper(*arguments):
        try:
            return function(*arguments)
        except InputError as error:
            sys.exit(f"qbe: {error}")

    return wrapper


plan = plainly(Plan)(config, workflow.overwrite_configfiles)

# With `--sdm conda`, jobs run in the environment that the user made from envs/qbe.yaml: Snakemake
# could not make it, since it installs this checkout. Otherwise they run in Snakemake's own Python.
if DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method:
    ENVIRONMENT = "qbe"
else:
    ENVIRONMENT = "../../envs/qbe.yaml"
    folder = shlex.quote(os.path.dirname(sys.executable))
    shell.prefix(f"set -euo pipefail; PATH={folder}:$PATH; ".replace("{", "{{").replace("}", "}}"))


wildcard_constraints:
    experiment=NAME,
    split=NAME,
    archive=NAME,
    tokenizer=NAME,
    system=NAME,
    sweep=NAME,
    stage=NAME,
    shard=r"\d+",
    batch=r"\d+",


def site(w):
    """The split in the wildcards, or else the one that the file's name stands for."""
    experiment = plan.experiment(w.experiment)
    if w.get("role") and not experiment.dev:
        raise InputError(f"the experiment {w.experiment} has no dev split")
    return Site(
        w.experiment, w.get("split") or (experiment.dev if w.get("role") else experiment.eval)
    )


def tokenizer(w):
    return plan.graph(w.experiment, w.tokenizer)[w.tokenizer]


def system(w):
    if w.get("stage"):
        return plan.stage(w.experiment, w.stage)
    if w.system in plan.config.sweeps:
        choice = checkpoints.choose.get(experiment=w.experiment, sweep=w.system).output[0]
        return plan.system(winner(Path(choice)), w.experiment)
    return plan.system(w.system, w.experiment)


def training_threads(w):
    """A corpus has few tokenizers that take long to train, so each gets a good share."""
    return 1 if tokenizer(w).parts() else min(workflow.cores or 8, 16)


def shard_threads(w):
    """Enough that one tokenizer's or one system's shards fill the cores between them."""
    return -(-(workflow.cores or 8) // plan.shards(w.experiment))


def rescoring_threads(w):
    return max(1, (workflow.cores or 8) // max(2, plan.config.query_shards))


def growing(mem_mb):
    """Memory that doubles with each retry."""
    return lambda w, attempt: mem_mb * 2 ** (attempt - 1)


def tokenizer_memory(w, threads, attempt):
    needs = [t.memory_mb for t in plan.graph(w.experiment, w.tokenizer).values()]
    return (max(needs) + 100 * threads) * 2 ** (attempt - 1)


@plainly
def demo_corpus(w):
    return ["results/demo/corpus"] if plan.synthesised(w.experiment) else []


@plainly
def corpus_settings(w):
    return as_json(plan.experiment(w.experiment).corpus)


@plainly
def scoring_rules(w):
    """Only the reference depends on them."""
    return as_json(plan.experiment(w.experiment).rules() if w.part == "reference" else {})


def corpus_root(w):
    return str(plan.corpus_root(w.experiment))


@plainly
def corpus_contents(w):
    return plan.fingerprint(site(w), w.part)


def graph_settings(w):
    return plan.graph_json(w.experiment, w.tokenizer)


def graph_versions(w):
    return plan.versions(w.experiment, w.tokenizer)


def shard_count(w):
    return plan.shards(w.experiment)


def system_settings(w):
    return as_json(system(w))


@plainly
def part_inputs(w):
    if tokenizer(w).trained:
        return {
            **dict.fromkeys(["phones", "models", "streams"], []),
            "recordings": site(w).manifest("recordings"),
            "outside": tokenizer(w).trained,
        }
    return {
        "recordings": site(w).manifest("recordings"),
        "phones": [site(w).manifest("phones")] if tokenizer(w).supervised else [],
        "models": plan.models(site(w), w.tokenizer, own=False),
        "streams": plan.streams(site(w), plan.stored_inputs(w.experiment, w.tokenizer)),
        "outside": plan.outside_files(w.experiment, w.tokenizer),
    }


@plainly
def training_inputs(w):
    count = 0 if tokenizer(w).trained else len(tokenizer(w).parts())
    parts = [site(w).path("models", f"{w.tokenizer}.parts/{k}.h5") for k in range(count)]
    return {**part_inputs(w), "parts": parts}


@plainly
def skips_faults(w):
    return as_json(plan.is_archive(site(w)))


@plainly
def dump_inputs(w):
    return {
        "recordings": site(w).manifest("recordings"),
        "models": plan.models(site(w), w.tokenizer),
        "streams": plan.streams(site(w), plan.stored_inputs(w.experiment, w.tokenizer), w.shard),
        "outside": plan.outside_files(w.experiment, w.tokenizer),
    }


@plainly
def query_dump_inputs(w):
    return {
        "queries": site(w).manifest("queries"),
        "models": plan.models(site(w), w.tokenizer),
        "outside": plan.outside_files(w.experiment, w.tokenizer),
    }


def trims(w):
    return as_json(w.form == "trimmed")


@plainly
def spelling_inputs(w):
    return {
        **index_inputs(w),
        "queries": site(w).manifest("queries"),
        "spellings": site(w).manifest("spellings"),
        "outside": plan.spelling_files(w.experiment),
    }


def spelling_options(w):
    return as_json(plan.spelling(w.experiment))


@plainly
def detection_inputs(w):
    return {
        "queries": site(w).manifest("queries"),
        "examples": plan.examples(site(w), system(w)),
        "spelled": plan.spelled(site(w), system(w)),
        "streams": plan.streams(Site(w.experiment, w.archive), system(w).streams, w.shard),
    }


@plainly
def rescoring_inputs(w):
    dev = plan.feedback_site(site(w), system(w))
    return {
        "queries": site(w).manifest("queries"),
        "examples": plan.examples(site(w), system(w)),
        "spelled": plan.spelled(site(w), system(w)),
        "streams": plan.streams(site(w), system(w).streams),
        "hits": plan.detections(site(w), system(w), w.batch),
        "dev_streams": plan.streams(dev, system(w).streams) if dev else [],
        "dev_hits": plan.detections(site(w), system(w), w.batch, dev.split) if dev else [],
    }


@plainly
def normalisation_inputs(w):
    return {
        "queries": site(w).manifest("queries"),
        "streams": plan.streams(site(w), system(w).streams),
        "hits": plan.final_hits(site(w), system(w)),
    }


@plainly
def index_inputs(w):
    models = {path for name in system(w).streams for path in plan.models(site(w), name)}
    return {"models": sorted(models), "streams": plan.streams(site(w), system(w).streams)}


def system_graph(w):
    return plan.graph_json(w.experiment, *system(w).streams)


def choices(experiment, systems):
    """The files that say which candidate won, for those of the systems that are sweeps."""
    return [
        f"results/{experiment}/{name}/choice.tsv" for name in systems if name in plan.config.sweeps
    ]


def own_choice(w):
    return choices(w.experiment, [w.system])


def listed_choices(w):
    return choices(w.experiment, listed_systems(w))


@plainly
def choice_inputs(w):
    dev = plan.choosing_site(w.experiment, w.sweep)
    candidates = plan.candidates(w.experiment, w.sweep)
    return {
        "hits": [f"results/{w.experiment}/{each.name}/dev-hits.tsv" for each in candidates],
        "reference": dev.manifest("reference"),
        "manifest": dev.manifest("queries"),
    }


def candidate_values(w):
    return as_json([each.values for each in plan.candidates(w.experiment, w.sweep)])


def choice_metric(w):
    return plan.config.sweep(w.sweep).metric


@plainly
def truth(w):
    return {"reference": site(w).manifest("reference"), "manifest": site(w).manifest("queries")}


@plainly
def calibration_inputs(w):
    if not (split := plan.experiment(w.experiment).dev):
        return dict.fromkeys(["dev_hits", "dev_reference", "dev_manifest"], [])
    dev = Site(w.experiment, split)
    return {
        "dev_hits": f"results/{w.experiment}/{w.system}/dev-hits.tsv",
        "dev_reference": dev.manifest("reference"),
        "dev_manifest": dev.manifest("queries"),
    }


def systems_files(name):
    """An input function that gives one file of each of the experiment's systems."""

    @plainly
    def files(w):
        # Missing speech is reported before any missing model.
        plan.fingerprint(site(w), "recordings")
        if not (systems := plan.config.systems_of(w.experiment)):
            raise InputError(f"the experiment {w.experiment} lists no `systems`")
        return [f"results/{w.experiment}/{system}/{name}" for system in systems]

    return files


def listed_systems(w):
    return list(plan.config.systems_of(w.experiment))


@plainly
def figures(w):
    names = ["det.png"]
    if any(name.startswith("matrix-") for name in listed_systems(w)):
        names.append("combination.png")
    return [f"results/{w.experiment}/{name}" for name in names]
