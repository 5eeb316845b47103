"""Draws from ArviZ data, in memory or in a NetCDF file."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr

from crossbayes.chains.sampler_stats import FLAGS, standardize_stats
from crossbayes.results.draws import Draws
from crossbayes.utils.errors import UserError


def read_netcdf(path: Path) -> Draws:
    try:
        with xr.open_datatree(path, engine="h5netcdf") as tree:
            return convert_tree_to_draws(tree)
    except UserError as error:
        raise error.replace(file=path.name) from None
    except (OSError, KeyError, ValueError) as error:
        raise UserError(f"{path.name} is damaged, or is not ArviZ NetCDF: {error}") from error


def convert_tree_to_draws(tree: xr.DataTree) -> Draws:
    """Return the `posterior` and `sample_stats` groups. `tree` may be the posterior itself."""
    posterior = (tree["posterior"] if "posterior" in tree.children else tree).to_dataset()
    if not posterior.data_vars:
        raise UserError("There is no `posterior` group.", "Save the sampler's whole result.")
    if "chain" not in posterior.dims:
        posterior = posterior.expand_dims("chain")
    for name, array in posterior.data_vars.items():
        if not {"chain", "draw"} <= set(array.dims) or array.dtype.kind not in "biufc":
            raise UserError(f"'{name}' is not numeric over `chain` and `draw`.", "Remove it.")
    if not (posterior.sizes["chain"] and posterior.sizes["draw"]):
        raise UserError("The `posterior` group has no draws.")
    groups = {"posterior": posterior}
    if "sample_stats" in tree.children:
        stats = _reduce_compound_steps(tree["sample_stats"].to_dataset())
        groups["sample_stats"] = _align_stats(stats, posterior)
    draws = Draws.from_tree(xr.DataTree.from_dict(groups))
    return replace(draws, stats=standardize_stats(draws.stats))


def _reduce_compound_steps(stats: xr.Dataset) -> xr.Dataset:
    """PyMC adds a third dimension to a statistic if it combines several step methods."""
    for name in {*FLAGS, "tree_depth"} & set(stats.data_vars):
        stats[name] = stats[name].max(set(stats[name].dims) - {"chain", "draw"})
    return stats


def _align_stats(stats: xr.Dataset, posterior: xr.Dataset) -> xr.Dataset:
    """Select the draws of `posterior` in `stats`: users often thin or trim only the former."""
    with suppress(ValueError):
        return xr.align(posterior, stats, join="exact", copy=False)[1]
    try:
        stats = stats.sel(chain=posterior["chain"].values)
        kept = stats.sel(draw=posterior["draw"].values)
    except KeyError, IndexError, ValueError:
        hint = "Select the same draws in both groups."
        raise UserError("`sample_stats` lacks some draws of `posterior`.", hint) from None
    indices = stats.get_index("draw").get_indexer(kept.get_index("draw"))
    if "diverging" in stats and len(indices) > 1 and (np.diff(indices) > 0).all():
        # A kept draw takes the divergences of its thinned-out neighbors, which would be lost.
        step = indices[-1] - indices[-2]
        flags = stats["diverging"].transpose("chain", "draw").values
        starts = [max(0, indices[0] - step + 1), *indices[1:]]
        merged = np.logical_or.reduceat(flags[:, : indices[-1] + step], starts, axis=1)
        kept["diverging"] = (("chain", "draw"), merged)
    return kept
