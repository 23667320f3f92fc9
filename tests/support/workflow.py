"""Running the workflow as users do."""

import csv
import re
import subprocess
import sys

import yaml

SMALL = {
    "shards": 1,
    "tokenizers": {
        "gmm": {"components": 32},
        "asm": {"units": 16, "gaussians": 1, "iterations": 2},
        "cz-gmm": {"components": 16},
    },
}


def command(folder, *arguments, cores=2, **config):
    (folder / "test.yaml").write_text(yaml.safe_dump(SMALL))
    (folder / "changes.yaml").write_text(yaml.safe_dump(config or {"query_shards": 1}))
    words = [*arguments, "--cores", cores, "--directory", folder, "--show-failed-logs"]
    words += ["--configfile", folder / "test.yaml", folder / "changes.yaml"]
    return [sys.executable, "-P", "-m", "qbe_py", "run", *map(str, words)]


def snakemake(folder, *arguments, status=0, **config):
    """What it printed. Keywords change the config."""
    done = subprocess.run(command(folder, *arguments, **config), capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def planned(folder, *targets, **config):
    """The files that a run would write."""
    lines = re.findall(r"^ +output: (.*)", snakemake(folder, *targets, "--dry-run", **config), re.M)
    return {re.sub(r"-[0-9a-f]{8}/", "-KEY/", path.removeprefix("results/")) for path in lines}


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))
