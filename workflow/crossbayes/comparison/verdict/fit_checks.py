"""The checks of one MCMC fit that need no other fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from crossbayes.comparison.verdict import compared_statistics as statistics
from crossbayes.comparison.verdict.detailed_balance import check_balance, compute_robust_cholesky
from crossbayes.comparison.verdict.monte_carlo_error import select_thinned_indices
from crossbayes.comparison.verdict.multiple_testing import (
    Comparison,
    Comparisons,
    compare_estimates,
)
from crossbayes.diagnostics.convergence import Convergence, assess_convergence
from crossbayes.diagnostics.criteria import count_divergences
from crossbayes.diagnostics.series import MIN_SERIES_LENGTH
from crossbayes.diagnostics.stuck_chains import find_constant_runs
from crossbayes.engines.density_check.check import DensityCheck, DensityStatus, check_density
from crossbayes.model.parameter_selection import find_constant_names
from crossbayes.model.posterior import Posterior
from crossbayes.results.fit import Fit

CELL_BUDGET = 50_000_000  # likelihood terms (points × rows) for each check of a fit
MIN_LIKELIHOOD_DRAWS = 200
MIN_BALANCE_DRAWS, MAX_BALANCE_DRAWS, MAX_BALANCE_CELLS = 20, 4_000, 1_000_000_000
MAX_ROUNDING_VARIANCE_RATIO = 0.1  # above it, rounding obscures the dependence between parameters
MAX_BOUND_EFFECT = 0.01  # change in the mean log density from the offset of draws on a bound
# A fit within these R-hat and ESS thresholds can be `differs`, but not `agrees`.
RELAXED_MAX_RHAT, RELAXED_MIN_ESS, RELAXED_THRESHOLD_MULTIPLIER = 1.05, 100, 2
# A fit with few divergences can be `differs` by a large shift. To move a mean by 1 sd, a sampler
# must miss at least half of the posterior's mass (Cantelli's inequality).
MAX_DIVERGENT_FRACTION, MAX_DIVERGENCE_BIAS_SD = 0.01, 1.0


@dataclass
class FitChecks:
    fit: Fit
    decisive_names: Sequence[str]  # the quantities that decide convergence
    convergence: Convergence
    density: DensityCheck
    threshold_multiplier: float  # a comparison is significant above this `critical_ratio`
    estimates: pd.DataFrame = field(default_factory=lambda: statistics.build_estimate_table([]))
    # With the exact reference if there is one, and otherwise with the reference log density.
    reference_comparison: Comparison | None = None
    support_violation: str = ""
    # The variance that rounding adds, relative to each parameter's conditional variance.
    rounding_variance_ratio: float = 0.0
    likelihood_draw_count: int | None = None
    skipped_checks: list[str] = field(default_factory=list)

    def exceeds_threshold(self, comparison: Comparison | None) -> bool:
        if comparison is None or not comparison.critical_ratio > self.threshold_multiplier:
            return False
        return not count_divergences(self.fit) or comparison.min_shift_sd > MAX_DIVERGENCE_BIAS_SD

    def select_significant(self, comparisons: Comparisons) -> Comparisons:
        return {target: c for target, c in comparisons.items() if self.exceeds_threshold(c)}

    def compute_own_detectable_sd(self) -> float:
        """Return the shift that would be detected against a target with no Monte Carlo error."""
        error_free = self.estimates.assign(lower_error=0.0, upper_error=0.0, df=np.inf)
        comparison = compare_estimates(self.estimates, error_free, self.decisive_names)
        return comparison.detectable_sd if comparison else np.inf

    @property
    def has_matching_density(self) -> bool:
        return self.density.status == DensityStatus.MATCHES

    @property
    def differs(self) -> bool:
        is_significant = self.exceeds_threshold(self.reference_comparison)
        return is_significant or self.density.differs or bool(self.support_violation)


def run_fit_checks(
    fit: Fit,
    summary: pd.DataFrame,
    posterior: Posterior | None,
    exact: pd.DataFrame | None,
    shared_names: Sequence[str],
    decisive: Fit,
) -> FitChecks:
    """`summary` holds the rows of `fit`, and `exact` the estimates of the exact reference.

    `decisive` is `fit` with only the draws that decide its convergence.
    """
    summary = summary[summary["parameter"].isin(decisive.draws.names)]
    convergence, draws = assess_convergence(decisive, summary), fit.all_draws
    multiplier = 1 if convergence.converged else _get_relaxed_multiplier(decisive, summary)
    checks = FitChecks(fit, decisive.draws.names, convergence, check_density(fit), multiplier)
    if draws.values.shape[1] < MIN_SERIES_LENGTH or not np.isfinite(draws.values).all():
        return checks
    constants = find_constant_names(draws) if posterior is None else set()
    rows = []
    for name, x in zip(draws.names, draws.pooled.T, strict=True):
        if name in constants:
            rows += statistics.estimate_from_constant(name, x[0])
        else:
            rows += statistics.estimate_from_draws(name, np.array(x))
    if posterior is None:
        if names := [
            name for name in shared_names if name in draws.names and name not in constants
        ]:
            rows += statistics.estimate_rank_correlations(names, draws.select(names).pooled)
    elif (points := _extract_valid_points(checks, posterior)) is not None:
        rows += _estimate_log_likelihood(checks, posterior, points)
        if exact is None:
            _run_balance_test(checks, posterior, points)
    checks.estimates = statistics.build_estimate_table(rows)
    if exact is not None:
        checks.reference_comparison = compare_estimates(checks.estimates, exact, fit.draws.names)
    return checks


def compute_draw_budget(posterior: Posterior, min_count: int, points_per_draw: int = 1) -> int:
    return max(min_count, CELL_BUDGET // (points_per_draw * (posterior.row_count + posterior.size)))


def _get_relaxed_multiplier(fit: Fit, summary: pd.DataFrame) -> float:
    mixed = (summary["rhat"] <= RELAXED_MAX_RHAT) & (summary["ess_bulk"] >= RELAXED_MIN_ESS)
    max_divergences = MAX_DIVERGENT_FRACTION * np.prod(fit.draws.values.shape[:2])
    if mixed.empty or not mixed.all() or count_divergences(fit) > max_divergences:
        return np.inf
    return np.inf if find_constant_runs(fit.draws.values) else RELAXED_THRESHOLD_MULTIPLIER


def _extract_valid_points(checks: FitChecks, posterior: Posterior) -> np.ndarray | None:
    """Return the draws as interior points, or None if they are out of bounds or too coarse."""
    points = posterior.extract_points(checks.fit.all_draws)
    steps = np.array([statistics.detect_rounding_step(column) for column in points.T])
    outside = (points < posterior.lower - steps) | (points > posterior.upper + steps)
    if outside.any():
        i = outside.sum(axis=0).argmax()
        checks.support_violation = (
            f"Its draws of {posterior.names[i]} leave the model's range, from "
            f"{posterior.lower[i]:g} to {posterior.upper[i]:g}, "
            f"{outside[:, i].sum():,} times in {len(points):,}."
        )
        return None
    if (cholesky := compute_robust_cholesky(points - np.median(points, axis=0))) is not None:
        whitened_steps = np.linalg.solve(cholesky, np.diag(steps))
        checks.rounding_variance_ratio = float(np.sum(whitened_steps**2) / 12)
    interior = _move_inside_bounds(posterior, points, steps / 4)
    if (is_moved := (interior != points).any(axis=1)).any():
        # If the density diverges at the bound, its value depends on the arbitrary offset.
        sample = points[is_moved][select_thinned_indices(is_moved.sum(), MIN_LIKELIHOOD_DRAWS)]
        far = posterior.log_density(_move_inside_bounds(posterior, sample, steps / 4))
        near = posterior.log_density(_move_inside_bounds(posterior, sample, steps / 40))
        if is_moved.mean() * np.abs(far - near).mean() > MAX_BOUND_EFFECT:
            checks.rounding_variance_ratio = np.inf
    if checks.rounding_variance_ratio > MAX_ROUNDING_VARIANCE_RATIO:
        note = "the draws are rounded too coarsely to test against the density"
        checks.skipped_checks.append(note)
        return None
    return interior


def _move_inside_bounds(posterior: Posterior, points: np.ndarray, offset: np.ndarray) -> np.ndarray:
    """Move each draw that was rounded onto a bound inside it by `offset`."""
    low = np.nextafter(posterior.lower + offset, np.inf)
    high = np.nextafter(posterior.upper - offset, -np.inf)
    return np.where(
        points <= posterior.lower, low, np.where(points >= posterior.upper, high, points)
    )


def _estimate_log_likelihood(
    checks: FitChecks, posterior: Posterior, points: np.ndarray
) -> list[statistics.Estimate]:
    budget = compute_draw_budget(posterior, MIN_LIKELIHOOD_DRAWS)
    with np.errstate(all="ignore"):
        values = posterior.log_likelihood(points[select_thinned_indices(len(points), budget)])
    rounding_ratio = checks.rounding_variance_ratio
    if count := np.count_nonzero(~np.isfinite(values)):
        if rounding_ratio * len(values) < count:  # more than rounding can explain
            checks.support_violation = f"The model's likelihood is zero at {count:,} of its draws."
        checks.skipped_checks.append("the log-likelihood is not finite at some draws")
        return []
    checks.likelihood_draw_count = len(values)
    return statistics.estimate_from_draws(statistics.LOG_LIKELIHOOD, values, rounding_ratio)


def _run_balance_test(checks: FitChecks, posterior: Posterior, points: np.ndarray) -> None:
    stencil_size = 2 * posterior.size + 1
    budget = min(MAX_BALANCE_DRAWS, compute_draw_budget(posterior, MIN_BALANCE_DRAWS, stencil_size))
    if budget * stencil_size * (posterior.row_count + posterior.size) > MAX_BALANCE_CELLS:
        checks.skipped_checks.append("the model is too large to test the draws against the density")
        return
    reported = set(posterior.names).difference(posterior.hidden) or posterior.names
    draws, tolerance = posterior.unconstrain(points), checks.rounding_variance_ratio
    result = check_balance(posterior, draws, posterior.names, reported, budget, tolerance)
    checks.reference_comparison = result
    if result is None:
        note = "the draws are too few, or too alike, to test against the density"
        checks.skipped_checks.append(note)
