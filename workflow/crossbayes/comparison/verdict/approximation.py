"""The error of an approximation, relative to the posterior."""

import warnings

import numpy as np
import pandas as pd

from crossbayes.comparison.verdict.agreement_row import AgreementRow
from crossbayes.comparison.verdict.fit_checks import compute_draw_budget
from crossbayes.comparison.verdict.monte_carlo_error import select_thinned_indices
from crossbayes.model.posterior import Posterior
from crossbayes.results.fit import Fit
from crossbayes.results.reference import QUANTILES
from crossbayes.results.verdict import Verdict
from crossbayes.utils.formatting import format_number

MIN_DRAWS, MAX_RELIABLE_K = 200, 0.7


def measure_approximation(
    fit: Fit, summary: pd.DataFrame, posterior: Posterior | None, target: pd.DataFrame, label: str
) -> AgreementRow:
    """Compare `summary`, the fit's rows of summary.csv, with the estimates `target` of `label`."""
    row = _measure_errors(summary.set_index("parameter"), target, label)
    row.pareto_k = k = _estimate_pareto_k(fit, posterior)
    if not np.isnan(k):
        usability = "can correct it" if k <= MAX_RELIABLE_K else "cannot be trusted to correct it"
        row.reason += f" Pareto k is {k:.2f}, so importance sampling {usability}."
    return row


def _measure_errors(summary: pd.DataFrame, target: pd.DataFrame, label: str) -> AgreementRow:
    target = target[target.index.get_level_values("parameter").isin(summary.index)]
    if target.empty:
        reason = "Its error is unknown: there is no exact reference, and no fit agrees."
        return AgreementRow(Verdict.APPROXIMATE, reason)
    expected = target["value"].unstack().reindex(columns=["mean", "sd", *QUANTILES])
    actual = summary.loc[expected.index, expected.columns]
    shifts = (actual - expected).div(target["scale"].groupby("parameter").first(), axis=0)
    location_shifts = shifts["mean"].fillna(shifts["q50"])
    name = location_shifts.abs().idxmax()
    endpoint_shifts = shifts[["q2.5", "q97.5"]].abs().max(axis=1)
    parts = [
        f"its estimates are off by up to {format_number(abs(location_shifts[name]), 2)} sd "
        f"({name})",
        f"the ends of its 95% intervals by up to {format_number(endpoint_shifts.max(), 2)} sd "
        f"({endpoint_shifts.idxmax()})",
    ]
    ratio, sd_ratios = np.nan, (actual["sd"] / np.exp(expected["sd"])).dropna()
    if len(sd_ratios):
        factors = np.maximum(sd_ratios, 1 / sd_ratios)
        ratio = sd_ratios[factors.idxmax()]
        size = f"{format_number(100 * abs(ratio - 1), 2)}%"
        if factors.max() > 2:
            size = f"a factor of {format_number(factors.max(), 2)}"
        parts.append(f"its sds by up to {size} ({factors.idxmax()})")
    return AgreementRow(
        Verdict.APPROXIMATE,
        f"Against {label}, {', '.join(parts[:-1])}, and {parts[-1]}.",
        parameter=name,
        statistic="q50" if np.isnan(shifts["mean"][name]) else "mean",
        shift_sd=location_shifts[name],
        sd_ratio=ratio,
        against=label,
    )


def _estimate_pareto_k(fit: Fit, posterior: Posterior | None) -> float:
    """Return the Pareto shape of the importance weights (Vehtari et al., 2024), or else NaN."""
    stats = fit.draws.stats
    if (stored := stats.get("log_weight", stats.get("proposal_log_weight"))) is not None:
        log_weights = stored.ravel()
    elif "log_q" in stats and posterior is not None:
        log_q = stats["log_q"].ravel()
        indices = select_thinned_indices(len(log_q), compute_draw_budget(posterior, MIN_DRAWS))
        points = posterior.extract_points(fit.all_draws)[indices]
        log_weights = posterior.log_density(points) - log_q[indices]
    else:
        return np.nan
    log_weights = log_weights[np.isfinite(log_weights)]
    if len(np.unique(log_weights)) < MIN_DRAWS / 4:
        return 0.0 if len(log_weights) >= MIN_DRAWS and np.ptp(log_weights) < 1e-6 else np.nan
    from arviz_stats.base import array_stats

    with warnings.catch_warnings(action="ignore"):
        return float(array_stats.psislw(-log_weights)[1])  # psislw negates its argument
