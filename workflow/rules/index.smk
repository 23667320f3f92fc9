rule index:
    """Gather one system's models and streams of the eval split into an index for `qbe search`."""
    input:
        unpack(index_inputs),
        choice=own_choice,
    output:
        directory("results/{experiment}/{system}/index"),
    log:
        "results/{experiment}/logs/index/{system}.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=120,
    params:
        system=system_settings,
        graph=system_graph,
    shell:
        "python -P -m qbe_py.stages stages.index.gather --name {wildcards.system}"
        " --system {params.system:q} --graph {params.graph:q} --models {input.models:q}"
        " --streams {input.streams:q} --out {output:q} > {log:q} 2>&1"
