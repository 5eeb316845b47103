"""Coefficients that the likelihood does not bound, as under separation in a probit model."""

import numpy as np

from crossbayes.regression.formula.outliers import compute_shrinkage
from crossbayes.regression.model_frame import ModelFrame
from crossbayes.utils.formatting import format_list

TOLERANCE = 1e-6
CONSTRAINTS_PER_ROUND = 500  # constraints added to the linear programme in each round


def build_separation_warnings(regression: ModelFrame, noise_is_bounded: bool) -> list[str]:
    is_unbounded, warnings = find_unbounded_coefficients(regression.matrix, regression.side), []
    if labels := [regression.design.labels[j] for j in np.flatnonzero(is_unbounded)]:
        warnings.append(
            f"The data do not bound {format_list(labels)}: the rows that could are all censored on "
            "one side. The prior decides how far the posterior reaches, and so do not report these "
            "estimates, or their latent effects, as findings."
        )
    if not noise_is_bounded:
        warnings.append(
            "The data do not bound sigma from below: a line can meet every row. The prior decides "
            "how small it gets."
        )
    return warnings


def find_unbounded_coefficients(matrix: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Mark the coefficients that change along a direction that lowers no row's likelihood.

    Such a direction preserves the mean of every exact or interval row, and moves that of each
    one-sided row, if at all, further beyond its limit.
    """
    # A positive factor on a row changes no direction, and an extreme row would hide the others.
    matrix = matrix * compute_shrinkage(matrix.T, len(matrix))[:, None]
    norms = np.linalg.norm(matrix, axis=0)
    # In this basis the columns are orthonormal, so one tolerance suits any units.
    basis = np.linalg.inv(np.linalg.qr(matrix, mode="r"))
    is_one_sided = np.abs(side) == 1
    null_space = basis @ _compute_null_space(matrix[~is_one_sided] @ basis)
    if not null_space.size:
        return np.zeros(len(norms), dtype=bool)
    margins = side[is_one_sided, None] * (matrix[is_one_sided] @ null_space)
    while (is_separated := _find_separated_rows(margins * np.sqrt(len(matrix)))).any():
        margins = margins[~is_separated]
    directions = np.abs(null_space @ _compute_null_space(margins)) * norms[:, None]
    return (directions > TOLERANCE * directions.max(axis=0, initial=0)).any(axis=1)


def _compute_null_space(rows: np.ndarray) -> np.ndarray:
    padded = np.vstack([np.linalg.qr(rows, mode="r"), np.zeros((rows.shape[1],) * 2)])
    _, singular_values, directions = np.linalg.svd(padded, full_matrices=False)
    return directions[singular_values < TOLERANCE / 10].T


def _find_separated_rows(margins: np.ndarray) -> np.ndarray:
    """Mark the rows that are positive along a direction along which no row is negative."""
    from scipy.optimize import linprog

    is_active, objective = np.zeros(len(margins), dtype=bool), margins.sum(axis=0)
    while True:
        result = linprog(-objective, -margins[is_active], np.zeros(is_active.sum()), bounds=(-1, 1))
        slack = margins @ result.x
        violated = np.flatnonzero((slack < -TOLERANCE) & ~is_active)
        if not violated.size:
            return slack > 10 * TOLERANCE
        is_active[violated[np.argsort(slack[violated])[:CONSTRAINTS_PER_ROUND]]] = True
