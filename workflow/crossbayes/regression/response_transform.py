"""Conversions between the file's units and the scale of a transformed response."""

import numpy as np

from crossbayes.regression.censoring.response_bounds import transform_values
from crossbayes.regression.censoring.response_data import EXACT
from crossbayes.regression.formula.design_matrix import COMPLEX_STEP
from crossbayes.regression.model_frame import ModelFrame


def compute_log_jacobian(regression: ModelFrame) -> np.ndarray | None:
    """Return the term that converts each row's log-likelihood to the file's units.

    It is 0 for a censored row, whose probability has no units. Return None if the density in the
    file's units is undefined, as for `sqrt(y)` at an exact 0, or if `raw_bounds` was not stored.
    """
    log_jacobian = np.zeros(regression.row_count)
    if regression.formula.response[0].column:
        return log_jacobian
    if regression.raw_bounds is None:
        return None
    is_exact = regression.side == EXACT
    slopes = _compute_slopes(regression, regression.raw_bounds[0, is_exact])
    with np.errstate(divide="ignore"):
        log_jacobian[is_exact] = np.log(np.abs(slopes))
    return log_jacobian if np.isfinite(log_jacobian).all() else None


def describe_undefined_jacobian(regression: ModelFrame) -> str:
    return (
        f"The derivative of {regression.response_name} is zero or infinite at an exact value, so "
        "the likelihood in the file's units is undefined, and LOO cannot compare this fit with "
        "one of another transform."
    )


def find_order_violations(regression: ModelFrame, raw_limits: np.ndarray) -> np.ndarray:
    """Mark the limits beyond a turning point or a pole of the transform, such as -1 for 1 / y."""
    expression = regression.formula.response[0]
    sign = -1 if regression.metadata.is_decreasing else 1
    is_violation = sign * _compute_slopes(regression, raw_limits) < 0
    if regression.raw_bounds is not None:
        raw_values = regression.raw_bounds[:2].ravel()
        values = transform_values(expression, raw_values)
        index = np.argmax(np.isfinite(raw_values) & np.isfinite(values))
        with np.errstate(invalid="ignore"):
            difference = transform_values(expression, raw_limits) - values[index]
            is_violation |= sign * difference * (raw_limits - raw_values[index]) < 0
    return is_violation & np.isfinite(raw_limits)


def _compute_slopes(regression: ModelFrame, raw_values: np.ndarray) -> np.ndarray:
    shifted = transform_values(regression.formula.response[0], raw_values + COMPLEX_STEP * 1j)
    return shifted.imag / COMPLEX_STEP
