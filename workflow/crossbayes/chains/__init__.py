"""Readers for external draws: CODA, CmdStan CSV, ArviZ NetCDF and plain CSV."""

from crossbayes.chains.reader import read_chains

__all__ = ["read_chains"]
