checkpoint choose:
    """Score a sweep's candidates on dev, and choose the one that is run on eval."""
    input:
        unpack(choice_inputs),
    output:
        "results/{experiment}/{sweep}/choice.tsv",
    log:
        "results/{experiment}/logs/choose/{sweep}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=60,
    params:
        settings=candidate_values,
        metric=choice_metric,
        version=VERSIONS["evaluate"],
    shell:
        "python -P -m qbe_py.stages stages.reports.choose --hits {input.hits:q}"
        " --values {params.settings:q} --metric {params.metric} --reference {input.reference:q}"
        " --manifest {input.manifest:q} --out {output:q} > {log:q} 2>&1"


rule sweep_table:
    """Gather every candidate's figures on dev, and the winner's on eval."""
    input:
        choice="results/{experiment}/{sweep}/choice.tsv",
        metrics="results/{experiment}/{sweep}/metrics.tsv",
    output:
        "results/{experiment}/{sweep}.tsv",
    log:
        "results/{experiment}/logs/table/{sweep}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=10,
    shell:
        "python -P -m qbe_py.stages stages.reports.tabulate_sweep --choice {input.choice:q}"
        " --metrics {input.metrics:q} --out {output:q} > {log:q} 2>&1"
