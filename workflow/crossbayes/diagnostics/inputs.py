"""Conversion and validation of the public diagnostics' arguments."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from crossbayes.chains.dataframe import convert_frame_to_draws
from crossbayes.chains.datatree import convert_tree_to_draws
from crossbayes.results.draws import Draws, build_element_names
from crossbayes.utils.errors import UserError


def require_fraction(**arguments: float) -> None:
    for name, value in arguments.items():
        if not 0 < value < 1:
            raise UserError(f"`{name}` must be between 0 and 1; got {value}.")


def require_positive(**arguments: float) -> None:
    for name, value in arguments.items():
        if not 0 < value < np.inf:
            raise UserError(f"`{name}` must be finite and above 0; got {value}.")


def as_draws(chains: Any) -> Draws:
    draws = _convert_to_draws(chains)
    if not draws.values.size:
        raise UserError("`chains` is empty. Pass at least one draw.")
    return replace(draws, values=np.asarray(draws.values, dtype=float))


def _convert_to_draws(chains: Any) -> Draws:
    if isinstance(chains, Draws):
        return chains
    if isinstance(chains, xr.DataArray):
        chains = chains.to_dataset(name=chains.name or "x")
    if isinstance(chains, xr.Dataset):
        chains = xr.DataTree(chains)
    if isinstance(chains, xr.DataTree):
        return convert_tree_to_draws(chains)
    if isinstance(chains, pd.DataFrame):
        return convert_frame_to_draws(chains)
    if isinstance(chains, Mapping) and chains:
        arrays = {str(name): _to_float_array(values) for name, values in chains.items()}
        if len({array.shape[:2] for array in arrays.values()}) > 1:
            raise UserError("The arrays in `chains` must have equal chain and draw counts.")
        return Draws.from_variables(arrays)
    array = _to_float_array(chains)
    names = build_element_names("x", array.shape[2:])
    return Draws(tuple(names), array.reshape(*array.shape[:2], len(names)))


def _to_float_array(values: Any) -> np.ndarray:
    try:
        return np.atleast_2d(np.ma.filled(np.ma.asarray(values, dtype=float), np.nan))
    except (TypeError, ValueError) as error:
        shapes = "(draw), (chain, draw) or (chain, draw, parameter)"
        raise UserError(f"`chains` must be a numeric array of shape {shapes}.") from error
