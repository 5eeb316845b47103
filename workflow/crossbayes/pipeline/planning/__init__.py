"""What the Snakefile needs: the targets of a study, and the settings of each job."""
