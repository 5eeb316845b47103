"""The baselines: Tobit regression as each engine's manual would write it.

Each module has `fit(X, y, lower_limit, seed, chains=4)`, which returns ArviZ data whose
`sampling_seconds` attribute includes burn-in, is summed over chains, and excludes compilation.
`python -m benchmarks.baselines ENGINE SEED DIRECTORY` fits, summarises and plots one dataset.
"""

ITERATIONS, BURN_IN = 10_000, 1_000
