"""Compilation and log density of NumPyro models, through XLA."""
