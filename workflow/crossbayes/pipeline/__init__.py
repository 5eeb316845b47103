"""The workflow: the plan that the Snakefile reads, and one job module per rule."""
