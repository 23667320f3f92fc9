rule evaluate:
    """Score one system, with its threshold and calibration fitted on dev."""
    input:
        unpack(truth),
        unpack(calibration_inputs),
        hits="results/{experiment}/{system}/hits.tsv",
    output:
        "results/{experiment}/{system}/metrics.tsv",
    log:
        "results/{experiment}/logs/evaluate/{system}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=30,
    params:
        version=VERSIONS["evaluate"],
    shell:
        "python -P -m qbe_py.stages evaluation.experiment.evaluate --hits {input.hits:q}"
        " --reference {input.reference:q} --manifest {input.manifest:q}"
        " --dev_hits {input.dev_hits:q} --dev_reference {input.dev_reference:q}"
        " --dev_manifest {input.dev_manifest:q} --out {output:q} > {log:q} 2>&1"


rule decide:
    """Write one system's calibrated scores and decisions in NIST's formats."""
    input:
        unpack(truth),
        unpack(calibration_inputs),
        hits="results/{experiment}/{system}/hits.tsv",
    output:
        "results/{experiment}/{system}/hits.{kind}.xml",
    log:
        "results/{experiment}/logs/decide/{system}.{kind}.log",
    wildcard_constraints:
        kind="stdlist|kwslist",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=30,
    params:
        version=VERSIONS["evaluate"],
    shell:
        "python -P -m qbe_py.stages evaluation.experiment.write_decisions"
        " --kind {wildcards.kind} --hits {input.hits:q} --reference {input.reference:q}"
        " --dev_hits {input.dev_hits:q} --dev_reference {input.dev_reference:q}"
        " --dev_manifest {input.dev_manifest:q} --out {output:q} > {log:q} 2>&1"


rule det_figure:
    """Draw every system's DET curve."""
    input:
        unpack(truth),
        hits=systems_files("hits.tsv"),
    output:
        "results/{experiment}/det.png",
    log:
        "results/{experiment}/logs/det.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=30,
    shell:
        "python -P -m qbe_py.stages stages.reports.det_figure --hits {input.hits:q}"
        " --reference {input.reference:q} --manifest {input.manifest:q} --out {output:q}"
        " > {log:q} 2>&1"


rule combination_figure:
    """Draw Wang's Figures 3 and 4."""
    input:
        metrics=systems_files("metrics.tsv"),
    output:
        "results/{experiment}/combination.png",
    log:
        "results/{experiment}/logs/combination.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=10,
    shell:
        "python -P -m qbe_py.stages stages.reports.combination_figure"
        " --metrics {input.metrics:q} --out {output:q} > {log:q} 2>&1"


rule table:
    """Gather an experiment's results, one row a system."""
    input:
        metrics=systems_files("metrics.tsv"),
        choices=listed_choices,
        figures=figures,
    output:
        "results/{experiment}.tsv",
    log:
        "results/{experiment}/logs/table.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=10,
    shell:
        "python -P -m qbe_py.stages stages.reports.tabulate --metrics {input.metrics:q}"
        " --choices {input.choices:q} --out {output:q} > {log:q} 2>&1"
