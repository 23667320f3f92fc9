rule dump:
    """Write one tokenizer's features or posteriorgrams for one shard of the recordings."""
    input:
        unpack(dump_inputs),
    output:
        "results/{experiment}/streams/{split}/{tokenizer}/{shard}.h5",
    log:
        "results/{experiment}/logs/dump/{split}.{tokenizer}.{shard}.log",
    conda:
        ENVIRONMENT
    threads: shard_threads
    resources:
        mem_mb=tokenizer_memory,
        runtime=240,
    params:
        graph=graph_settings,
        versions=graph_versions,
        shards=shard_count,
        skips=skips_faults,
    shell:
        "python -P -m qbe_py.stages stages.tokenizers.dump --name {wildcards.tokenizer}"
        " --graph {params.graph:q} --shards {params.shards:q} --shard {wildcards.shard}"
        " --recordings {input.recordings:q} --models {input.models:q}"
        " --streams {input.streams:q} --skip_faults {params.skips} --threads {threads}"
        " --out {output:q} > {log:q} 2>&1"


rule dump_queries:
    """The same for the queries' examples, as they are or trimmed to the word."""
    input:
        unpack(query_dump_inputs),
    output:
        "results/{experiment}/streams/{split}/{tokenizer}/{form}.h5",
    log:
        "results/{experiment}/logs/dump/{split}.{tokenizer}.{form}.log",
    wildcard_constraints:
        form="queries|trimmed",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=tokenizer_memory,
        runtime=60,
    params:
        graph=graph_settings,
        versions=graph_versions,
        trim=trims,
    shell:
        "python -P -m qbe_py.stages stages.queries.dump --name {wildcards.tokenizer}"
        " --graph {params.graph:q} --trim {params.trim:q} --queries {input.queries:q}"
        " --models {input.models:q} --threads {threads} --out {output:q} > {log:q} 2>&1"
