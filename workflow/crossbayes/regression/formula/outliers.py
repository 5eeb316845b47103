"""Row weights that keep extreme predictor values, such as missing-value codes, out of scales."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from crossbayes.regression.formula.design_matrix import Design, check_full_rank
from crossbayes.regression.formula.expression import Values

MAX_DEVIATIONS = 20  # median absolute deviations: 13 sds of a normal column
# Of the shrinkage. Above 2, a row's share of a variance falls to 0 as its value grows.
WEIGHT_POWER = 4


def compute_shrinkage(columns: Iterable[np.ndarray], row_count: int) -> np.ndarray:
    """Return `row_count` factors in (0, 1] that bring all `columns` within `MAX_DEVIATIONS`.

    The median and the deviation are those of a column's distinct values, so a code that fills many
    rows is still extreme, and neither value of an indicator is.
    """
    shrinkage = np.ones(row_count)
    for column in columns:
        distinct = np.unique(column)
        if len(distinct) < 3:
            continue
        median = (distinct[(len(distinct) - 1) // 2] + distinct[len(distinct) // 2]) / 2
        deviations = np.abs(distinct - median)
        rank = max(1, (len(distinct) - 1) // 2)
        threshold = MAX_DEVIATIONS * np.partition(deviations, rank)[rank]
        if deviations.max() > threshold:
            distance = np.maximum(np.abs(column - median), threshold)
            shrinkage = np.minimum(shrinkage, threshold / distance)
    return shrinkage


@dataclass(frozen=True)
class ColumnScales:
    """Weighted statistics of a design matrix. `centre` is zero at the intercept, or without one.

    `partial_sds` is the root mean square of each column's residual on the other columns.
    """

    row_weights: np.ndarray
    centre: np.ndarray
    partial_sds: np.ndarray


def compute_column_scales(design: Design, values: Values, matrix: np.ndarray) -> ColumnScales:
    """Return the scales of `matrix`, or raise `UserError` if its columns are collinear.

    Row weights are equal unless a predictor has an extreme value. Predictors are tested before they
    are multiplied, since the zeros of an interaction's column are not extreme values.
    """
    numeric = [term.evaluate_rows(values) for term in design.factors if term.levels is None]
    shrinkage = compute_shrinkage((column for part in numeric for column in part.T), len(matrix))
    weights = shrinkage**WEIGHT_POWER / np.sum(shrinkage**WEIGHT_POWER)
    has_intercept = design.has_intercept
    # Two columns that are extreme in one row would otherwise pass for collinear.
    typical_row = matrix[np.argmax(shrinkage)] * has_intercept
    check_full_rank(typical_row + shrinkage[:, None] * (matrix - typical_row), design.labels)

    centre = np.append(0, weights @ matrix[:, 1:]) * has_intercept
    root = np.linalg.qr(np.sqrt(weights)[:, None] * (matrix - centre), mode="r")
    return ColumnScales(weights, centre, 1 / np.linalg.norm(np.linalg.inv(root), axis=1))
