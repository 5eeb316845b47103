"""The R installation, and the worker process that runs the R script of an engine."""
