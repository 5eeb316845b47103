"""Approximate scales that precondition the bundled implementations. They change no posterior."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import splu

from crossbayes.authoring import (
    EXACT,
    INTERVAL,
    WEIGHT_POWER,
    Data,
    Posterior,
    compute_shrinkage,
    find_regression_mode,
)

from .density import build_varying_matrix

TAIL_WEIGHT = 0.25  # approximate information of a one-sided row, relative to an exact one
RIDGE = 1e-7
SLACK_THRESHOLD = 0.15  # a direction is slack below this fraction of the within-group precision
MAX_SLACK_DIRECTIONS = 200


def prepare(data: Data, posterior: Posterior) -> Data:
    fixed, varying, side = data["X"], build_varying_matrix(data), data["side"]
    response_weights = compute_shrinkage([data["y"]], data["n"]) ** WEIGHT_POWER
    variance = np.cov(data["y"], aweights=response_weights, ddof=0)
    pooled = find_regression_mode(data | {"tau_shape": 0.5, "tau_rate": 5e-13 * variance}).centre
    beta, pooled_sigma = pooled[:-1], float(np.exp(-pooled[-1] / 2))
    # A one-sided row with an extreme value is far beyond its limit, and adds no curvature.
    weights = compute_shrinkage([*fixed.T, *data["Z_value"].T, data["y"]], data["n"]) ** 2
    squares = weights**2 @ varying.power(2) / data["n"]
    weights[np.abs(side) != 1] = 1
    residuals = weights * (data["y"] - fixed @ beta)
    fixed, varying = weights[:, None] * fixed, sparse.diags_array(weights) @ varying
    sigma = min(pooled_sigma, _estimate_residual_sd(residuals, fixed, varying))

    precision = np.where(np.abs(side) == 1, TAIL_WEIGHT, 1) / sigma**2
    prior_rows = data["prior_map"] / data["beta_sd"][:, None]
    rows = np.vstack([np.sqrt(precision)[:, None] * fixed, prior_rows])
    beta_scale = np.linalg.inv(np.linalg.qr(rows, mode="r"))
    cross_curvature = precision * (fixed @ beta_scale).T @ varying
    curvature = (varying.T * precision @ varying).toarray()
    weighted_residuals = precision * residuals
    score = weighted_residuals @ varying - weighted_residuals @ fixed @ beta_scale @ cross_curvature
    information = _compute_within_group_information(curvature, data)
    marginal_curvature = curvature - cross_curvature.T @ cross_curvature
    sd_unit = pooled_sigma / np.sqrt(np.add.reduceat(squares, data["first"] - 1))
    # Sorted by kind, with the right-censored rows mirrored so that every tail is a lower one.
    exact, tail, interval = (
        np.flatnonzero(kind) for kind in (side == EXACT, np.abs(side) == 1, side == INTERVAL)
    )
    return {
        "beta_centre": beta,
        "beta_scale": beta_scale,
        "overlap": beta_scale @ cross_curvature,
        "widest": len(information),
        "information": information,
        **_compute_centre_and_slack(score, marginal_curvature, information, sd_unit, data),
        "sigma_unit": sigma,
        "sd_unit": sd_unit,
        "n_exact": len(exact),
        "n_tail": len(tail),
        "n_interval": len(interval),
        "exact": exact + 1,
        "tail": tail + 1,
        "interval": interval + 1,
        "mirror": -1.0 * side[tail],
        "radius": (data["upper"][interval] - data["lower"][interval]) / 2,
    }


def _iter_batch_pairs(data: Data) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Yield each offset d, a batch's positions in `u`, and those of the batch d later."""
    for a, (first, last) in enumerate(zip(data["first"], data["last"], strict=True)):
        positions = np.arange(first - 1, last)
        for d in range(data["reach"][a] + 1):
            yield d, positions, positions + d * len(positions)


def _compute_within_group_information(curvature: np.ndarray, data: Data) -> np.ndarray:
    """Row d: the likelihood's curvature between each member and its group's, d batches later."""
    information = np.zeros((data["reach"].max() + 1, data["m"]))
    for d, positions, later in _iter_batch_pairs(data):
        information[d, positions] = curvature[positions, later]
    return information


def _compute_centre_and_slack(
    score: np.ndarray, curvature: np.ndarray, information: np.ndarray, sds: np.ndarray, data: Data
) -> Data:
    """Return the centre of `z_u`, and the directions whose precision `information` overstates.

    A chain that starts with every u near 0 can settle there, with a tiny sd and a large sigma.
    """
    sizes = data["last"] - data["first"] + 1
    # The directions depend on how the sds compare, so these initial values are refined once.
    u = np.linalg.solve(curvature + np.diag(np.repeat(sds**-2.0, sizes)), score)
    variances = 1 / (information[0] + np.repeat(sds**-2.0, sizes))
    sds = np.sqrt(np.add.reduceat(u**2 + variances, data["first"] - 1) / sizes)
    prior = np.repeat(sds**-2.0, sizes)
    group_precision = np.diag(prior)
    for d, positions, later in _iter_batch_pairs(data):
        group_precision[later, positions] += information[d, positions]
    root = linalg.cholesky(group_precision, lower=True)
    half_whitened = linalg.solve_triangular(root, curvature + np.diag(prior), lower=True)
    whitened = linalg.solve_triangular(root, half_whitened.T, lower=True)
    smallest = (0, min(data["m"], MAX_SLACK_DIRECTIONS) - 1)
    eigenvalues, directions = linalg.eigh(whitened, subset_by_index=smallest)
    # With no such direction, a zero vector is used, which has no effect.
    directions[:, eigenvalues >= SLACK_THRESHOLD] = 0
    count = max(1, int(np.sum(eigenvalues < SLACK_THRESHOLD)))
    u_directions = linalg.solve_triangular(root.T, directions[:, :count])
    weights = np.add.reduceat(u_directions**2, data["first"] - 1).T
    return {
        "z_centre": linalg.solve(whitened, linalg.solve_triangular(root, score, lower=True)),
        "n_slack": count,
        "slack": directions[:, :count].T,
        "slack_weights": weights,
        "slack_information": np.maximum(eigenvalues[:count] - weights @ sds**-2.0, 0),
    }


def _estimate_residual_sd(
    residuals: np.ndarray, fixed: np.ndarray, varying: sparse.csr_array
) -> float:
    """Return the least-squares residual norm of `residuals`, relative to that of unit noise."""
    norms = np.sqrt(varying.power(2).sum(axis=0))
    scaled = varying @ sparse.diags_array(1 / np.where(norms > 0, norms, 1))
    columns = sparse.hstack([np.linalg.qr(fixed)[0], scaled], format="csc")
    factor = splu((columns.T @ columns + RIDGE * sparse.eye_array(columns.shape[1])).tocsc())
    noise = np.random.default_rng(0).standard_normal((len(residuals), 20))
    targets = np.column_stack([residuals, noise])
    residual_squares = ((targets - columns @ factor.solve(columns.T @ targets)) ** 2).sum(axis=0)
    return float(np.sqrt(residual_squares[0] / residual_squares[1:].mean()))
