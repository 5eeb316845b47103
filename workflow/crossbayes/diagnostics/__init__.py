"""Convergence diagnostics for any chains, as labelled tables.

Each function takes an array of the shape (draw), (chain, draw) or (chain, draw, parameter), a
mapping of names to (chain, draw, ...) arrays, a data frame of draws, ArviZ data, or `Draws`.
An undefined diagnostic is NaN, its pass flag is False, and the column `note` gives the reason.
"""

import lazy_loader

# The names are in __init__.pyi. Loading them on first use keeps pandas out of the Snakefile.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
