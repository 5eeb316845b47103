"""Chib's (1992) sampler: draw the censored rows' latent values, then tau, then beta.

It works in the coordinates `u` of independent.py. Under heavy censoring Chib's steps are short, so
each iteration adds an independence Metropolis step. See README.md.
"""

import math
from typing import Any

import numpy as np
from numba import njit
from numpy.random import Generator

from crossbayes.authoring import Data, Sampling, Values

from .independent import build_coordinates
from .truncated_normal import (
    draw_below_bound,
    draw_within_interval,
    log_interval_probability,
    log_normal_cdf,
)

# The Metropolis step triples an iteration's cost. It is used if the complete-data information is
# over this multiple of the observed information.
MIN_METROPOLIS_INFORMATION_RATIO = 5
compiled = njit(nogil=True, error_model="numpy", fastmath={"reassoc", "contract"})


def inputs(data: Data) -> dict[str, Any]:
    k, coords, log_tau_scale = data["k"], build_coordinates(data), data["log_tau_scale"]
    to_u = np.linalg.inv(coords.basis)
    # (u, log tau - log_tau_centre) = scale @ z, and z is close to standard normal.
    scale = np.vstack([to_u @ data["beta_scale"], np.eye(k + 1)[k] * log_tau_scale])
    # With the latent values known, u would have the variance 1, and log tau about 2 / n.
    information_ratio = max(np.linalg.norm(scale[:k, :k], 2) ** 2, data["n"] / 2 * log_tau_scale**2)
    row_counts = (data["n_exact"], data["n_tail"])
    gamma = (float(data["tau_shape"]), float(data["tau_rate"]))
    return {
        "centre": data["beta_centre"],
        "basis": coords.basis,
        "to_u": to_u,
        "rows": (coords.gap, coords.slope, data["interval_radius"], *row_counts),
        "prior": (coords.prior_precision, coords.prior_weighted_mean, *gamma),
        "proposal": (scale, np.linalg.inv(scale), float(data["log_tau_centre"])),
        "use_metropolis": bool(information_ratio > MIN_METROPOLIS_INFORMATION_RATIO),
    }


def chain(data: dict[str, Any], start: Values, rng: Generator, sampling: Sampling) -> Values:
    u = data["to_u"] @ (start["beta"] - data["centre"])
    draws = np.empty((len(u) + 1, sampling.kept))
    model = (data["rows"], data["prior"], data["proposal"], data["use_metropolis"])
    run_iterations(rng, u, float(start["tau"]), *model, sampling.burn_in, sampling.thin, draws)
    return {"beta": (data["centre"][:, None] + data["basis"] @ draws[:-1]).T, "tau": draws[-1]}


@compiled
def run_iterations(
    rng: Generator,
    u: np.ndarray,
    tau: float,
    rows: tuple,
    prior: tuple,
    proposal: tuple,
    use_metropolis: bool,
    burn_in: int,
    thin: int,
    draws: np.ndarray,
) -> None:
    gap, slope, radius, n_exact, n_tail = rows
    prior_precision, prior_weighted_mean, tau_shape, tau_rate = prior
    k, row_count = slope.shape
    tail_start, interval_start = k + 1, k + 1 + n_tail
    shape = tau_shape + (n_exact + row_count - tail_start) / 2
    residual, weight = np.empty(row_count), np.empty(k)
    for j in range(k):
        weight[j] = compute_row_dot_product(slope, j, slope[j])

    for draw_index in range(draws.shape[1]):
        for _ in range(thin if draw_index else burn_in + 1):
            if use_metropolis:
                tau = run_metropolis_step(rng, u, tau, rows, prior, proposal, residual)

            # Each censored row's distance to its bound becomes its latent value's residual.
            compute_residuals(gap, slope, u, residual)
            root_tau = math.sqrt(tau)
            sigma = 1 / root_tau
            for i in range(tail_start, interval_start):
                residual[i] = sigma * draw_below_bound(rng, root_tau * residual[i])
            for i in range(interval_start, row_count):
                midpoint, half_width = root_tau * residual[i], root_tau * radius[i - interval_start]
                residual[i] = sigma * draw_within_interval(rng, midpoint, half_width)

            squares = 0.0
            for i in range(row_count):
                squares += residual[i] ** 2
            tau = rng.standard_gamma(shape) / (tau_rate + squares / 2)

            for j in range(k):
                projection = weight[j] * u[j] + compute_row_dot_product(slope, j, residual)
                weighted_mean = tau * projection + prior_weighted_mean[j]
                variance = 1 / (tau * weight[j] + prior_precision[j])
                u[j] = variance * weighted_mean + math.sqrt(variance) * rng.standard_normal()
        for j in range(k):
            draws[j, draw_index] = u[j]
        draws[k, draw_index] = tau


@compiled
def run_metropolis_step(
    rng: Generator,
    u: np.ndarray,
    tau: float,
    rows: tuple,
    prior: tuple,
    proposal: tuple,
    scratch: np.ndarray,
) -> float:
    """Propose a Student t draw around the mode. Update `u` in place, and return tau."""
    scale, to_z, log_tau_centre = proposal
    k = len(u)
    df, log_tau = (k + 1) / 2, math.log(tau)
    t_scale = math.sqrt(df / 2 / rng.standard_gamma(df / 2))
    proposed, old_squares, new_squares = np.zeros(k + 1), 0.0, 0.0
    for i in range(k + 1):
        old, new = to_z[i, k] * (log_tau - log_tau_centre), t_scale * rng.standard_normal()
        for j in range(k):
            old += to_z[i, j] * u[j]
        for j in range(k + 1):
            proposed[j] += scale[j, i] * new
        old_squares, new_squares = old_squares + old**2, new_squares + new**2
    log_ratio = (df + k + 1) / 2 * math.log((df + new_squares) / (df + old_squares))
    log_ratio += log_density(proposed, log_tau_centre + proposed[k], rows, prior, scratch)
    log_ratio -= log_density(u, log_tau, rows, prior, scratch)
    if not log_ratio > -rng.standard_exponential():
        return tau
    for j in range(k):
        u[j] = proposed[j]
    return math.exp(log_tau_centre + proposed[k])


@compiled
def log_density(
    u: np.ndarray, log_tau: float, rows: tuple, prior: tuple, distance: np.ndarray
) -> float:
    """Return the unnormalised log posterior of (u, log tau), marginal over the latent values."""
    gap, slope, radius, n_exact, n_tail = rows
    prior_precision, prior_weighted_mean, tau_shape, tau_rate = prior
    k, root_tau = len(slope), math.exp(log_tau / 2)
    total = (tau_shape + n_exact / 2) * log_tau - tau_rate * root_tau**2
    for j in range(k):
        total += u[j] * (prior_weighted_mean[j] - prior_precision[j] * u[j] / 2)
    compute_residuals(gap, slope, u, distance)
    for i in range(len(gap)):
        z = root_tau * distance[i]
        if i <= k:
            total -= z**2 / 2
        elif i <= k + n_tail:
            total += log_normal_cdf(z)
        else:
            total += log_interval_probability(z, root_tau * radius[i - k - 1 - n_tail])
    return total


@njit(inline="always")
def compute_residuals(
    gap: np.ndarray, slope: np.ndarray, u: np.ndarray, result: np.ndarray
) -> None:
    """Write gap - u @ slope, each row's value or bound minus its mean, to `result`."""
    for i in range(len(gap)):
        result[i] = gap[i] - u[0] * slope[0, i]
    for j in range(1, len(slope)):
        step = u[j]
        for i in range(len(gap)):
            result[i] -= step * slope[j, i]


@njit(inline="always")
def compute_row_dot_product(matrix: np.ndarray, j: int, vector: np.ndarray) -> float:
    total = 0.0
    for i in range(len(vector)):
        total += matrix[j, i] * vector[i]
    return total
