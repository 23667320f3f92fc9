rule spell:
    """Turn the queries' spellings into templates, learning from any transcripts."""
    input:
        unpack(spelling_inputs),
    output:
        "results/{experiment}/spelled/{split}/{stage}.h5",
    log:
        "results/{experiment}/logs/spell/{split}.{stage}.log",
    conda:
        ENVIRONMENT
    threads: rescoring_threads
    resources:
        mem_mb=growing(3000),
        runtime=60,
    params:
        system=system_settings,
        graph=system_graph,
        options=spelling_options,
        version=VERSIONS["spell"],
    shell:
        "python -P -m qbe_py.stages stages.queries.spell --system {params.system:q}"
        " --graph {params.graph:q} --options {params.options:q} --queries {input.queries:q}"
        " --spellings {input.spellings:q} --models {input.models:q} --streams {input.streams:q}"
        " --threads {threads} --out {output:q} > {log:q} 2>&1"
