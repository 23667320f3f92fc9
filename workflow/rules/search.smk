rule detect:
    """Search one shard of a split's recordings for one batch of queries."""
    input:
        unpack(detection_inputs),
    output:
        "results/{experiment}/detections/{split}/{stage}/{archive}/{batch}.{shard}.h5",
    log:
        "results/{experiment}/logs/detect/{split}.{stage}.{archive}.{batch}.{shard}.log",
    conda:
        ENVIRONMENT
    threads: shard_threads
    resources:
        mem_mb=growing(2000),
        runtime=120,
    params:
        system=system_settings,
        batches=plan.config.query_shards,
        version=VERSIONS["detect"],
    shell:
        "python -P -m qbe_py.stages stages.search.detect --system {params.system:q}"
        " --batches {params.batches:q} --batch {wildcards.batch}"
        " --queries {input.queries:q} --examples {input.examples:q} --spelled {input.spelled:q}"
        " --streams {input.streams:q}"
        " --threads {threads} --out {output:q} > {log:q} 2>&1"


rule feedback:
    """Rescore one batch of queries: by feedback, or by score combination."""
    input:
        unpack(rescoring_inputs),
    output:
        "results/{experiment}/rescored/{split}/{stage}/{batch}.h5",
    log:
        "results/{experiment}/logs/feedback/{split}.{stage}.{batch}.log",
    conda:
        ENVIRONMENT
    threads: rescoring_threads
    resources:
        mem_mb=growing(2000),
        runtime=120,
    params:
        system=system_settings,
        batches=plan.config.query_shards,
        version=VERSIONS["rescore"],
    shell:
        "python -P -m qbe_py.stages stages.search.rescore --system {params.system:q}"
        " --batches {params.batches:q} --batch {wildcards.batch}"
        " --queries {input.queries:q} --examples {input.examples:q} --spelled {input.spelled:q}"
        " --streams {input.streams:q}"
        " --hits {input.hits:q} --dev_streams {input.dev_streams:q}"
        " --dev_hits {input.dev_hits:q} --threads {threads} --out {output:q} > {log:q} 2>&1"


rule normalise:
    """Normalise each query's scores and write the hits file."""
    input:
        unpack(normalisation_inputs),
        choice=own_choice,
    output:
        "results/{experiment}/{system}/{role}hits.tsv",
    log:
        "results/{experiment}/logs/normalise/{system}.{role}hits.log",
    wildcard_constraints:
        role="(dev-)?",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(2000),
        runtime=30,
    params:
        system=system_settings,
        batches=plan.config.query_shards,
        version=VERSIONS["normalise"],
    shell:
        "python -P -m qbe_py.stages stages.search.normalise --system {params.system:q}"
        " --batches {params.batches:q} --queries {input.queries:q} --streams {input.streams:q}"
        " --hits {input.hits:q} --out {output:q} > {log:q} 2>&1"
