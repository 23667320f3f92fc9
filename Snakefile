# Query-by-example search, from audio to results tables. See docs/workflow.md.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")


configfile: Path(workflow.basedir, "config.yaml")


include: "workflow/rules/common.smk"
include: "workflow/rules/care.smk"
include: "workflow/rules/manifests.smk"
include: "workflow/rules/training.smk"
include: "workflow/rules/streams.smk"
include: "workflow/rules/spelling.smk"
include: "workflow/rules/search.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/sweeps.smk"
include: "workflow/rules/index.smk"


onsuccess:
    seals.restamp(jobs.outputs)
    for message in jobs.warnings():
        logger.warning(message)


onerror:
    for message in (*jobs.warnings(), *jobs.failures()):
        logger.error(message)


rule all:
    default_target: True
    input:
        "results/demo.tsv",
