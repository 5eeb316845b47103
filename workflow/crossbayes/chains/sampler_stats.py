"""Other programs' names for sampler statistics, mapped to ArviZ's."""

from collections.abc import Mapping

import numpy as np

STAN_STATS = {
    "lp__": "lp",
    "accept_stat__": "acceptance_rate",
    "stepsize__": "step_size",
    "treedepth__": "tree_depth",
    "n_leapfrog__": "n_steps",
    "divergent__": "diverging",
    "energy__": "energy",
    "int_time__": "integration_time",
}
# A table's columns that are not parameters. ArviZ's other names could be parameter names.
STAT_COLUMNS = (*STAN_STATS, "diverging")
# Stan's and nutpie's names.
ALIASES = {**STAN_STATS, "depth": "tree_depth", "maxdepth_reached": "reached_max_treedepth"}
FLAGS = ("diverging", "reached_max_treedepth")


def standardize_stats(stats: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Return `stats` under the names that `Draws` uses, with boolean flags."""
    renamed = {ALIASES.get(name, name): values for name, values in stats.items()}
    return {name: values != 0 if name in FLAGS else values for name, values in renamed.items()}
