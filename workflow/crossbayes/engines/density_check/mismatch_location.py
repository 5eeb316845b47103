"""Locate a mismatch of two log densities: in the prior, the likelihood, or one row of the data.

An engine returns only the total. But a term that couples two parameters cannot come from a prior in
which they are independent, and a term in one parameter alone is unlikely to come from a
likelihood that couples it to the others.
"""

import numpy as np

from crossbayes.engines.density_check.transformed_density import TransformedDensity
from crossbayes.utils.formatting import format_list

MAX_BLOCKS = 12
NEWTON_STEPS = 8
ROW_TEST_POINTS = 10


def locate_mismatch(
    density: TransformedDensity, points: np.ndarray, differences: np.ndarray, tolerance: np.ndarray
) -> str:
    """Return a clause that locates the mismatch, or "". The first two `points` are draws."""
    try:
        clause = _detect_missing_row(density, points, differences, tolerance)
        return clause or _locate_by_dependence(density, *points[:2])
    except np.linalg.LinAlgError:
        return ""


def _detect_missing_row(
    density: TransformedDensity, points: np.ndarray, differences: np.ndarray, tolerance: np.ndarray
) -> str:
    indices = np.flatnonzero(np.isfinite(differences + tolerance))[:ROW_TEST_POINTS]
    differences, tolerance = differences[indices], tolerance[indices]
    if len(indices) < ROW_TEST_POINTS // 2 or np.ptp(differences) < 10 * tolerance.max():
        return ""
    values = density.to_constrained(points[indices])
    pointwise = np.vstack(list(density.posterior.iter_pointwise_log_likelihood(values)))
    residuals = np.ptp(pointwise + differences[:, None], axis=0)
    if residuals.min() < 2 * tolerance.max():
        row = residuals.argmin() + 1
        return f"the likelihood is off, as if row {row:,} of the data were left out"
    return ""


def _locate_by_dependence(
    density: TransformedDensity, first: np.ndarray, second: np.ndarray
) -> str:
    """Evaluate the points between two draws that move one parameter, or all but that one."""
    posterior = density.posterior
    names = np.array([name for name, labels in posterior.labels.items() if labels])
    if len(names) > MAX_BLOCKS:
        return ""
    parameter_names = np.array([name for name, labels in posterior.labels.items() for _ in labels])
    masks = parameter_names == names[:, None]
    all_moved = np.ones(len(parameter_names), dtype=bool)
    moved = np.vstack([~all_moved, all_moved, masks, ~masks])
    start, end = density.to_unconstrained(np.array([first, second]))
    targets = np.where(moved, end, start)
    points = np.array([_solve_for_coordinates(density, first, target) for target in targets])
    errors = np.abs(density.to_unconstrained(points) - targets)
    if not (errors <= 1e-4 * np.abs(end - start)).all():
        return ""
    engine, reference, tolerance = density.evaluate_densities(points)
    if not np.isfinite(engine + reference + tolerance).all():
        return ""
    prior = posterior.log_prior(density.to_constrained(points))
    (affected, joint), (_, joint_prior), (in_likelihood, joint_likelihood) = (
        _classify_dependence(values, 4 * tolerance.max())
        for values in (engine - reference, prior, reference - prior)
    )
    if not affected.any():
        return ""
    clause = f"the difference depends on {format_list(names[affected])}"
    if (joint & joint_likelihood & ~joint_prior).any():
        return f"{clause} jointly, which points to the likelihood"
    is_separable = not (joint.any() or (affected & ~joint_likelihood).any())
    if (affected & ~in_likelihood).any() or is_separable:
        suffix = " alone" if affected.sum() == 1 else ""
        return f"{clause}{suffix}, which points to the prior, or to a missing Jacobian"
    return clause


def _classify_dependence(values: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Return by parameter whether `values` depend on it, and whether jointly with others."""
    start, end, (alone, others) = values[0], values[1], np.split(values[2:], 2)
    first, last = alone - start, end - others
    return np.maximum(np.abs(first), np.abs(last)) > tolerance, np.abs(first - last) > tolerance


def _solve_for_coordinates(
    density: TransformedDensity, point: np.ndarray, target: np.ndarray
) -> np.ndarray:
    """Return the engine's coordinates of the unconstrained `target`, by Newton's method."""
    for _ in range(NEWTON_STEPS):
        residual = target - density.to_unconstrained(point[None])[0]
        step = np.linalg.solve(density.compute_jacobian(point), residual)
        point = point + step
        if not np.abs(step / density.scale).max() > 1e-6:
            break
    return point
