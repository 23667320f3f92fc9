# snakemake --profile workflow/profiles/slurm, or: qbe run --profile slurm
# Add --default-resources slurm_account=NAME slurm_partition=NAME where the cluster needs them.
executor: slurm
jobs: 100
cores: 400 # over all running jobs
max-threads: 8
retries: 2 # each with twice the memory
latency-wait: 60
rerun-incomplete: true
keep-going: true

# Jobs of a few seconds go in groups, so that they wait in the queue once.
groups:
  manifest: manifests
  dump_queries: queries
  normalise: scores
  evaluate: scores
group-components:
  manifests: 4
  queries: 4
  scores: 4
