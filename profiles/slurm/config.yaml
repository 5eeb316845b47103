# crossbayes run STUDY.yaml -- --workflow-profile slurm
# docs/clusters.md covers accounts and partitions. Rules take their threads, memory and time from
# the study's `resources`, except as set below, and ask for more memory and time on each retry.
executor: slurm
jobs: 200  # submitted at once
retries: 2
keep-going: true
rerun-incomplete: true
latency-wait: 60  # seconds for a node's output to show on a shared file system
scheduler: greedy
quiet: [host, reason]

# sacct, the plugin's default, leaves a run waiting for ever where there is no accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10

# The short steps after the fits wait in the queue once, together.
groups:
  - reference=finish
  - tables=finish
  - chapter=finish
  - report=finish
  - performance=finish
  - simulation_report=finish

# Their times add up, so each asks for little. They take turns, so the group needs one core.
set-resources:
  reference: {runtime: 15 * attempt}
  tables: {runtime: 15 * attempt, turns: 1}
  chapter: {runtime: 15 * attempt, turns: 1}
  report: {runtime: 15 * attempt}
  performance: {runtime: 15 * attempt}
  simulation_report: {runtime: 15 * attempt}
resources: {turns: 1}
set-resource-scopes: {turns: local}

# default-resources:
#   slurm_account: my_project
#   slurm_partition: short
