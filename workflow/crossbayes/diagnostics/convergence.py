"""A fit's convergence assessment, as one line of text, and the ranking of its parameters."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from crossbayes.diagnostics.advice import iter_problems
from crossbayes.diagnostics.criteria import MAX_RHAT, MIN_ESS, check_criteria
from crossbayes.model.parameter_selection import find_constant_names, get_variable_name
from crossbayes.results.fit import Fit

CONVERGENCE_COLUMNS = ["rhat", "ess_bulk", "ess_tail"]


@dataclass(frozen=True)
class Convergence:
    """`advice` is the whole line. `problems` holds its descriptions of the failed criteria."""

    converged: bool
    advice: str
    problems: tuple[str, ...] = ()


def assess_convergence(
    fit: Fit, summary: pd.DataFrame, key_prefix: str = "sampling."
) -> Convergence:
    """Assess an MCMC fit from its `summary` rows. `key_prefix` precedes keys in the advice."""
    if fit.failed:
        return Convergence(False, "The fit failed, so it has no draws to judge.")
    statistics = select_statistics(summary).reindex(list(fit.draws.names))
    result = check_criteria(fit, {name: statistics[name].to_numpy() for name in statistics})
    if summary.empty:
        result = replace(result, too_short=True)
    if not result.converged:
        descriptions, hints = zip(*iter_problems(fit, statistics, result, key_prefix), strict=True)
        remedy = "; ".join(dict.fromkeys(filter(None, hints)))
        line = f"Not converged: {'; '.join(descriptions)}. To mend it, {remedy}."
        return Convergence(False, line, descriptions)
    line = (
        f"Converged: R-hat is at most {statistics['rhat'].max():.3f}, "
        f"and ESS at least {statistics['ess'].min():,.0f}"
    )
    if "diverging" in fit.draws.stats:
        line += ", with no divergences"
    if chance_count := result.failing_by_chance.sum():
        line += (
            f". Chance explains the {chance_count:,} of {len(statistics):,} parameters with R-hat "
            f"above {MAX_RHAT} or ESS below {MIN_ESS}"
        )
    if len(fit.draws.values) == 1:
        line += ". With one chain, R-hat can only compare its parts"
    return Convergence(True, f"{line}.")


def select_decisive_draws(fit: Fit, fits: Sequence[Fit]) -> Fit:
    """Return `fit` with only the draws that decide its convergence, in a study without a density.

    A variable that is not sampled is dropped if it is constant, or if no other of `fits` has it.
    """
    if fit.failed or fit.record.sampled_names is None:
        return fit
    sampled = set(fit.record.sampled_names)
    sampled |= {name for name, inputs in fit.record.derived_from.items() if sampled & set(inputs)}
    others = [other for other in fits if other.name != fit.name and not other.failed]
    shared = {get_variable_name(name) for other in others or [fit] for name in other.draws.names}
    constants = find_constant_names(fit.draws)
    names = [
        name
        for name in fit.draws.names
        if get_variable_name(name) in sampled
        or (get_variable_name(name) in shared and name not in constants)
    ]
    return replace(fit, draws=fit.draws.select(names)) if names else fit


def select_statistics(summary: pd.DataFrame) -> pd.DataFrame:
    """Return `CONVERGENCE_COLUMNS` by parameter, and `ess`, the minimum of bulk and tail ESS."""
    statistics = summary.set_index("parameter")[CONVERGENCE_COLUMNS].astype(float)
    return statistics.assign(ess=np.minimum(statistics["ess_bulk"], statistics["ess_tail"]))


def compute_severity(summary: pd.DataFrame) -> pd.Series:
    """Return descending scores by parameter: above 1 if R-hat or ESS fails, inf if undefined."""
    statistics = select_statistics(summary)
    severity = np.maximum((statistics["rhat"] - 1) / (MAX_RHAT - 1), MIN_ESS / statistics["ess"])
    return severity.fillna(np.inf).sort_values(ascending=False, kind="stable")
