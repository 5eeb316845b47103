"""summary.csv: the posterior of each parameter in each fit, with ArviZ's MCSE, ESS and R-hat."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from crossbayes.diagnostics.rhat_ess import compute_mixing_statistics
from crossbayes.diagnostics.table_specs import SUMMARY
from crossbayes.diagnostics.tables.undefined_moments import mark_undefined_moments
from crossbayes.results.fit import Fit
from crossbayes.results.reference import QUANTILES, Reference

EXACT_FIT_NAME = "exact"
MAX_QUANTILE_Z = 4  # Monte Carlo standard errors between a normal quantile and the draws


def build_summary_table(fits: Sequence[Fit]) -> pd.DataFrame:
    """Return the estimates, without the moments that the draws show to be undefined."""
    return mark_undefined_moments(tabulate_estimates(fits, None, None), fits)


def tabulate_estimates(
    fits: Sequence[Fit], reference: Reference | None, truth: Mapping[str, float] | None
) -> pd.DataFrame:
    """Return every fit's rows and the reference's, with sample moments even for heavy tails."""
    parts = [summarise_fit(fit) for fit in fits]
    if reference and reference.marginals:
        reported = {name for fit in fits for name in fit.draws.names}
        rows = [
            {"parameter": name, "mean": exact.mean, "sd": exact.sd, **exact.quantiles}
            for name, exact in reference.marginals.items()
            if name in reported or not fits
        ]
        parts.append(pd.DataFrame(rows).assign(fit=EXACT_FIT_NAME) if rows else pd.DataFrame())
    table = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()
    table = table.reindex(columns=SUMMARY.columns)
    table["truth"] = table["parameter"].map(dict(truth or {}))
    return table.astype(dict.fromkeys(SUMMARY.columns[2:], float))


def summarise_fit(fit: Fit) -> pd.DataFrame:
    """Return the estimates of `fit` by parameter and, for MCMC, its mixing statistics."""
    columns = compute_estimates(fit)
    if fit.is_mcmc:
        columns |= compute_mixing_statistics(fit.draws.values)
    return pd.DataFrame({"fit": fit.name, "parameter": list(fit.draws.names), **columns})


def compute_estimates(fit: Fit) -> dict[str, np.ndarray]:
    """Return means, sds and quantiles. A normal approximation gives its mode and Hessian sd."""
    pooled, levels = np.array(fit.draws.pooled.T, order="C"), list(QUANTILES.values())
    mean, sd = pooled.mean(axis=1), pooled.std(axis=1, ddof=1)
    # The values of np.quantile, whose partition takes several times as long as this sort.
    pooled.sort(axis=1)
    fraction, index = np.modf(np.multiply(levels, pooled.shape[1] - 1))
    below, above = (pooled.take(index.astype(int) + i, axis=1, mode="clip") for i in (0, 1))
    quantiles = (below + (above - below) * fraction).T
    quantiles[:, np.isnan(pooled[:, -1])] = np.nan
    if normal := fit.extras.get("normal"):
        columns = (normal[key].values for key in ("parameter", "mode", "sd"))
        for name, mode, normal_sd in zip(*columns, strict=True):
            if name in fit.draws.names:
                i = fit.draws.names.index(name)
                mean[i], sd[i] = mode, normal_sd
                normal_quantiles = mode + normal_sd * ndtri(levels)
                if _matches_draws(normal_quantiles, np.array(levels), pooled[i]):
                    quantiles[:, i] = normal_quantiles
    return {"mean": mean, "sd": sd, **dict(zip(QUANTILES, quantiles, strict=True))}


def _matches_draws(quantiles: np.ndarray, levels: np.ndarray, sorted_draws: np.ndarray) -> bool:
    """Return whether `quantiles` are within the range and Monte Carlo error of independent draws.

    A normal's quantiles are free of Monte Carlo error, but do not describe draws that a bound
    truncates or a nonlinear function skews. The draws' range lies within the support.
    """
    proportions = np.searchsorted(sorted_draws, quantiles) / len(sorted_draws)
    tolerance = MAX_QUANTILE_Z * np.sqrt(levels * (1 - levels) / len(sorted_draws))
    is_in_range = (proportions > 0) & (proportions < 1)
    return bool((is_in_range & (np.abs(proportions - levels) <= tolerance)).all())
