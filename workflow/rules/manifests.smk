rule synthesise_demo:
    """Speak the demo corpus with eSpeak NG."""
    output:
        directory("results/demo/corpus"),
    log:
        "results/demo/logs/corpus.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=10,
    shell:
        "python -P -m qbe_py.stages corpora.demo.synthesise  --root {output:q} > {log:q} 2>&1"


rule manifest:
    """List a split's recordings, its queries, or its labels."""
    input:
        demo_corpus,
        limit_memory,
        remake_damaged,
    output:
        "results/{experiment}/manifests/{split}/{part}.json",
    log:
        "results/{experiment}/logs/manifest/{split}.{part}.log",
    wildcard_constraints:
        part="recordings|queries|spellings|reference|phones",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=growing(1000),
        runtime=30,
    params:
        corpus=corpus_settings,
        root=corpus_root,
        contents=corpus_contents,
        rules=scoring_rules,
    shell:
        "python -P -m qbe_py.stages stages.manifests.write --corpus {params.corpus:q}"
        " --root {params.root:q} --split {wildcards.split} --part {wildcards.part}"
        " --rules {params.rules:q} --out {output:q} > {log:q} 2>&1"
