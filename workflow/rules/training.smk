rule train:
    """Fit one tokenizer on a bounded sample of a split."""
    input:
        unpack(training_inputs),
    output:
        "results/{experiment}/models/{split}/{tokenizer}.h5",
    log:
        "results/{experiment}/logs/train/{split}.{tokenizer}.log",
    conda:
        ENVIRONMENT
    threads: training_threads
    resources:
        mem_mb=tokenizer_memory,
        runtime=240,
    params:
        graph=graph_settings,
        versions=graph_versions,
        skips=skips_faults,
    shell:
        "python -P -m qbe_py.stages stages.tokenizers.train --name {wildcards.tokenizer}"
        " --graph {params.graph:q} --recordings {input.recordings:q} --phones {input.phones:q}"
        " --models {input.models:q} --streams {input.streams:q} --parts {input.parts:q}"
        " --skip_faults {params.skips} --threads {threads} --out {output:q} > {log:q} 2>&1"


rule train_part:
    """Fit one part of a tokenizer, such as one SVM of the coding tree."""
    input:
        unpack(part_inputs),
    output:
        "results/{experiment}/models/{split}/{tokenizer}.parts/{part}.h5",
    log:
        "results/{experiment}/logs/train/{split}.{tokenizer}.parts/{part}.log",
    wildcard_constraints:
        part=r"\d+",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=tokenizer_memory,
        runtime=240,
    params:
        graph=graph_settings,
        versions=graph_versions,
        skips=skips_faults,
    shell:
        "python -P -m qbe_py.stages stages.tokenizers.train --name {wildcards.tokenizer}"
        " --graph {params.graph:q} --part {wildcards.part} --recordings {input.recordings:q}"
        " --phones {input.phones:q} --models {input.models:q} --streams {input.streams:q}"
        " --skip_faults {params.skips} --threads {threads} --out {output:q} > {log:q} 2>&1"
