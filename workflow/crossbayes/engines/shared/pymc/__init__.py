"""Compilation and log density of PyMC models, through nutpie."""
