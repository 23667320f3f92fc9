import re
from types import SimpleNamespace

import psutil
import pytest

from qbe_py.stages.memory import budget_mb
from support.workflow import snakemake


@pytest.mark.parametrize(
    ("membership", "limits", "budget"),
    [
        (None, {}, 18000),
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": "4000000000"}, 3600),
        ("0::/", {"memory.max": "99000000000"}, 18000),
        ("4:memory:/a\n1:cpu:/", {"memory/memory.limit_in_bytes": "2000000000"}, 1800),
    ],
)
def test_the_budget_is_within_free_memory_and_a_containers_limit(
    tmp_path, monkeypatch, membership, limits, budget
):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=20 * 10**9))
    files = {f"sys/fs/cgroup/{name}": text for name, text in limits.items()}
    for name, text in (files | ({"proc/self/cgroup": membership} if membership else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert budget_mb(tmp_path) == budget


def test_local_jobs_get_a_total_unless_the_user_gives_one(demo, tmp_path):
    def total(part, *options):
        target = f"results/mine/manifests/eval/{part}.json"
        mine = {"mine": {"corpus": {"root": str(demo)}}}
        snakemake(tmp_path, target, *options, cores=32, experiments=mine)
        log = max(tmp_path.glob(".snakemake/log/*")).read_text()
        return int(re.search(r"Provided resources: mem_mb=\D*(\d+)", log)[1])

    assert 0 < total("recordings", "--jobs", 32) <= 0.9 * psutil.virtual_memory().total / 1e6
    assert total("queries", "--resources", "mem_mb=700") == 700
