"""`crossbayes.compare_draws`: the verdict on draws that are already in memory."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from crossbayes.comparison.verdict.agreement import build_agreement_table
from crossbayes.comparison.verdict.messages import format_names
from crossbayes.diagnostics.inputs import as_draws
from crossbayes.diagnostics.tables.summary import tabulate_estimates
from crossbayes.model.parameter_selection import find_constant_elements, select_variables
from crossbayes.results.draws import Draws
from crossbayes.results.fit import Fit, Record
from crossbayes.results.reference import Reference
from crossbayes.utils.errors import UserError, suggest_choice


def compare_draws(draws: Mapping[str, Any], reference: str | None = None) -> pd.DataFrame:
    """Judge whether sets of MCMC draws come from one posterior, as a study judges its fits.

    Args:
        draws: At least two fits by name. Each is anything that `crossbayes.diagnostics` accepts:
            an array of the shape (draw), (chain, draw) or (chain, draw, parameter), a mapping of
            names to (chain, draw, ...) arrays, a data frame of draws, ArviZ data, or `Draws`.
            Variables are matched by name, and all count as sampled parameters.
        reference: The key of `draws` that the others are judged against. Without it, fits that
            conflict are `inconclusive`, and none is `differs`.

    Returns:
        One row for each fit, in order, with the columns of agreement.csv.
    """
    if not isinstance(draws, Mapping) or len(draws) < 2:
        raise UserError("`draws` must map at least two fit names to their draws.")
    if not all(isinstance(name, str) for name in draws):
        raise UserError(f"The keys of `draws` must be strings; got {list(draws)}.")
    if reference is not None and reference not in draws:
        cause = f"`reference` is {reference!r}, which is not a key of `draws`."
        raise UserError(cause, suggest_choice(str(reference), draws))
    fits = [
        Fit(name, Record(engine="imported"), _convert_draws(name, draws[name])) for name in draws
    ]
    summary = tabulate_estimates(fits, None, None)
    table = build_agreement_table(fits, summary, None, Reference(), reference)
    return table.astype({"verdict": str, "density": str})


def _convert_draws(name: str, chains: Any) -> Draws:
    """Return `chains` as a study reports them: with `_` for `.`, and no constant array elements."""
    key = f"draws[{name!r}]"
    try:
        draws = as_draws(chains)
    except UserError as error:
        raise error.replace(key=key) from error
    if non_finite := [n for n in draws.names if not np.isfinite(draws[n]).all()]:
        raise UserError(f"{format_names(non_finite)} has missing or infinite draws.", key=key)
    draws = Draws.from_variables(select_variables(draws.to_variables(), []), draws.stats)
    constants = set(find_constant_elements(draws))
    return draws.select(element for element in draws.names if element not in constants)
