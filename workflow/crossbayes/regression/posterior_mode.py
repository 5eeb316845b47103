"""The Laplace fit of a censored normal regression in (beta, log tau), by Newton's method."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from crossbayes.data.dataset import Data
from crossbayes.regression.censoring.response_data import EXACT
from crossbayes.regression.families.normal import log_interval_probability
from crossbayes.regression.families.truncated_normal import (
    compute_interval_moments,
    compute_tail_moments,
    reflect_interval,
)
from crossbayes.regression.formula.outliers import compute_shrinkage

MAX_STEPS = 100
CONFLICT_THRESHOLD_SDS = 4  # between a prior and the data; beyond it, there may be two modes
MAX_SHRUNK_LOSS = 0.2  # of log-likelihood, summed over the shrunk rows
SHRINKAGE_STEP = 3


@dataclass(frozen=True)
class Mode:
    """The posterior of (beta, log tau) is close to that of `centre + scale @ z`, z ~ N(0, I)."""

    centre: np.ndarray
    scale: np.ndarray


def find_regression_mode(data: Data) -> Mode:
    """Return the mode for the Tobit model's `data`. It affects efficiency, not the posterior.

    The likelihood of a one-sided row with an extreme value is a step function, whose curvature is
    unrelated to the posterior sd and stalls Newton's method. Such a row is shrunk, which smooths
    the step, and is scaled up again only until its likelihood at the mode is close to 1.
    """
    is_one_sided = np.abs(data["side"]) == 1
    shrinkage = np.where(is_one_sided, compute_shrinkage([*data["X"].T, data["y"]], data["n"]), 1)
    while (shrunk := np.flatnonzero(shrinkage < 1)).size:
        scaled = {name: data[name] * shrinkage for name in ("y", "lower", "upper")}
        scaled["X"] = data["X"] * shrinkage[:, None]
        mode = _find_dominant_mode(data | scaled)
        fitted, root_tau = scaled["X"][shrunk] @ mode.centre[:-1], np.exp(mode.centre[-1] / 2)
        low, high = ((scaled[name][shrunk] - fitted) * root_tau for name in ("lower", "upper"))
        violated = shrunk[log_interval_probability(low, high) < -MAX_SHRUNK_LOSS / len(shrunk)]
        if not violated.size:
            return mode
        shrinkage[violated] = np.minimum(SHRINKAGE_STEP * shrinkage[violated], 1)
    return _find_dominant_mode(data)


def _find_dominant_mode(data: Data) -> Mode:
    """Return the mode with more mass, since a sampler stays in the mode that it starts in."""
    mode, log_mass = _run_newton(data, from_prior=False)
    prior_z = (data["prior_map"] @ mode.centre[:-1] - data["beta_mean"]) / data["beta_sd"]
    if np.abs(prior_z).max() < CONFLICT_THRESHOLD_SDS:
        return mode
    # A prior that conflicts with the data creates a second mode, at a large sigma.
    other_mode, other_log_mass = _run_newton(data, from_prior=True)
    return other_mode if other_log_mass > log_mass else mode


def _run_newton(data: Data, from_prior: bool) -> tuple[Mode, float]:
    """Return a mode, and the log of its mass up to a constant."""
    design, k = data["X"], data["X"].shape[1]
    prior_rows = data["prior_map"] / data["beta_sd"][:, None]
    prior_targets = data["beta_mean"] / data["beta_sd"]
    origin, basis, log_tau = _fit_least_squares(data, prior_rows, prior_targets, from_prior)

    # Steps are taken from the least-squares fit in an orthogonal basis, so that neither a large
    # intercept nor correlated predictors reduce precision.
    fitted = design @ origin
    rows, low, high = design @ basis, data["lower"] - fitted, data["upper"] - fitted
    prior_rows, prior_targets = prior_rows @ basis, prior_targets - prior_rows @ origin
    is_exact, width = data["side"] == EXACT, data["upper"] - data["lower"]
    tau_power = is_exact.sum() / 2 + data["tau_shape"]

    def evaluate_objective(point: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        root_tau, mean = np.exp(point[k] / 2), rows @ point[:k]
        z_scores = (low - mean) * root_tau, (high - mean) * root_tau, width * root_tau
        value, derivatives = _compute_row_derivatives(*z_scores, is_exact)
        d_mean, d_log_sd, dd_mean, dd_cross, dd_log_sd = derivatives
        prior_z, penalty = prior_targets - prior_rows @ point[:k], data["tau_rate"] * root_tau**2
        value += tau_power * point[k] - penalty - prior_z @ prior_z / 2
        gradient = np.append(
            root_tau * (d_mean @ rows) + prior_z @ prior_rows,
            data["tau_shape"] - penalty - d_log_sd.sum() / 2,
        )
        curvature = np.empty((k + 1, k + 1))
        curvature[:k, :k] = prior_rows.T @ prior_rows - root_tau**2 * (rows.T * dd_mean) @ rows
        curvature[k, :k] = curvature[:k, k] = root_tau * (dd_cross @ rows) / 2
        curvature[k, k] = penalty - dd_log_sd.sum() / 4
        return value, gradient, curvature

    point = np.append(np.zeros(k), log_tau)
    with np.errstate(all="ignore"):
        value, gradient, curvature = evaluate_objective(point)
        for _ in range(MAX_STEPS):
            root = _compute_inverse_root(curvature)
            step = root @ (gradient @ root)
            if gradient @ step < 1e-6:
                break
            for halving_count in range(40):
                trial = evaluate_objective(point + step / 2**halving_count)
                if trial[0] > value and np.isfinite(trial[2]).all():
                    point, (value, gradient, curvature) = point + step / 2**halving_count, trial
                    break
            else:
                break
    root = _compute_inverse_root(curvature)
    # A triangular scale leaves log tau a function of the last coordinate alone.
    root = np.linalg.qr(root[::-1].T, mode="r").T[::-1, ::-1]
    root = root * np.sign(np.diag(root))
    centre = np.append(origin + basis @ point[:k], point[k])
    scale = np.vstack([basis @ root[:k], root[k]])
    return Mode(centre, scale), value + np.linalg.slogdet(scale)[1]


def _fit_least_squares(
    data: Data, prior_rows: np.ndarray, prior_targets: np.ndarray, from_prior: bool
) -> tuple[np.ndarray, np.ndarray, float]:
    """Return initial coefficients, a basis that whitens them, and log tau, ignoring censoring."""
    k = len(prior_targets)
    reduced = np.linalg.qr(np.column_stack([data["X"], data["y"]]), mode="r")
    prior = np.column_stack([prior_rows, prior_targets])
    residual = reduced[k:, k]
    if from_prior:
        residual = reduced[:, k] - reduced[:, :k] @ np.linalg.solve(prior_rows, prior_targets)
    for _ in range(3):
        tau = (data["tau_shape"] + data["n"] / 2) / (data["tau_rate"] + residual @ residual / 2)
        joint = np.linalg.qr(np.vstack([np.sqrt(tau) * reduced, prior]), mode="r")
        basis = np.linalg.inv(joint[:k, :k])
        origin = basis @ joint[:k, k]
        residual = reduced[:, k] - reduced[:, :k] @ origin
    return origin, basis, float(np.log(tau))


def _compute_row_derivatives(
    low: np.ndarray, high: np.ndarray, width: np.ndarray, is_exact: np.ndarray
) -> tuple[float, np.ndarray]:
    """Return the log-likelihood of the z-scores, and each row's derivatives in mean and log sd."""
    result = np.empty((5, len(low)))
    z = low[is_exact]
    result[:, is_exact] = z, z**2 - 1, -np.ones_like(z), -2 * z, -2 * z**2
    bounds = low[~is_exact], high[~is_exact], width[~is_exact]
    sign, start, width = reflect_interval(*bounds)
    if np.isinf(bounds[2]).all():
        moments, log_mass = compute_tail_moments(start), log_ndtr(-start)
    else:
        moments = compute_interval_moments(start, width)
        log_mass = log_interval_probability(*bounds)
    _, mean, excess, variance, end_density = moments
    d_log_sd, dd_mean = start * mean - end_density, -excess * mean - end_density
    dd_cross = start * dd_mean - end_density * (width - excess) - mean
    dd_log_sd = -d_log_sd * (variance + excess * (start + mean))
    dd_log_sd -= end_density * (start + width) * (2 * start + width)
    result[:, ~is_exact] = sign * mean, d_log_sd, dd_mean, sign * dd_cross, dd_log_sd
    return log_mass.sum() - z @ z / 2, result


def _compute_inverse_root(curvature: np.ndarray) -> np.ndarray:
    """Return R with R Rᵀ = curvature⁻¹, after any negative eigenvalue is made positive."""
    scaling = 1 / np.sqrt(np.abs(np.diag(curvature)) + 1e-300)
    eigenvalues, vectors = np.linalg.eigh(curvature * scaling * scaling[:, None])
    return scaling[:, None] * vectors / np.sqrt(np.maximum(np.abs(eigenvalues), 1e-12))
