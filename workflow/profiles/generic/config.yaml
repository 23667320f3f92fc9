# Any scheduler that takes a script. Say how to submit one, for example on Grid Engine:
#   qbe run --profile generic --cluster-generic-submit-cmd \
#     'qsub -cwd -V -pe smp {threads} -l h_rt=0:{resources.runtime}:0,mem_free={resources.mem_mb}M'
executor: cluster-generic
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
