"""Divergences, tree depth saturation and E-BFMI, from Hamiltonian samplers' statistics."""

from typing import Any

import numpy as np
import pandas as pd

from crossbayes.diagnostics.inputs import as_draws
from crossbayes.diagnostics.rescaling import RescaledDraws
from crossbayes.utils.formatting import format_list

MIN_EBFMI = 0.3  # Betancourt (2016)
# By column of counts: the sampler statistic that it counts.
COUNTED_STATS = {"divergences": "diverging", "tree_depth_saturated": "reached_max_treedepth"}
REQUIRED_STATS = (*COUNTED_STATS.values(), "energy")


def sampler_checks(chains: Any, max_tree_depth: int | None = None) -> pd.DataFrame:
    """Return the counts `divergences` and `tree_depth_saturated`, and `ebfmi`, by chain.

    Args:
        chains: The draws, in any form that `crossbayes.diagnostics` lists.
        max_tree_depth: The sampler's limit, for draws that record only `tree_depth`.
    """
    from arviz_stats.base import array_stats

    draws = as_draws(chains)
    stats = dict(draws.stats)
    if max_tree_depth is not None and "tree_depth" in stats:
        stats["reached_max_treedepth"] = stats["tree_depth"] >= max_tree_depth
    index = pd.RangeIndex(1, len(draws.values) + 1, name="chain")
    table = pd.DataFrame(np.nan, index, [*COUNTED_STATS, "ebfmi"])
    for column, name in COUNTED_STATS.items():
        if name in stats:
            table[column] = np.count_nonzero(stats[name], axis=1).astype(float)
    missing = format_list(name for name in REQUIRED_STATS if name not in stats)
    notes = [[f"the sampler did not record {missing}"] if missing else [] for _ in index]
    for chain, energy in enumerate(stats.get("energy", ())):
        if note := RescaledDraws(energy[None, :, None]).notes[0]:
            notes[chain].append(f"energy: {note}")
        else:
            table.loc[chain + 1, "ebfmi"] = array_stats.bfmi(energy[None]).item()
    return table.assign(note=["; ".join(parts) for parts in notes])
