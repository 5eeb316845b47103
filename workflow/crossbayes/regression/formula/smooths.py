"""A smooth, such as `s(year)`: Wood's (2003) thin plate regression spline, as a variance component.

The curve is a linear term, which is one of the fixed terms, plus k - 2 penalized basis functions.
Their coefficients are independent normals, whose sd sets the penalty on the second derivative.
"""

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.linalg import null_space

from crossbayes.regression.formula.design_matrix import Design, EncodedFactor, Intervention
from crossbayes.regression.formula.expression import Values
from crossbayes.regression.formula.outliers import compute_shrinkage
from crossbayes.regression.formula.parser import VaryingTermSpec
from crossbayes.utils.errors import UserError

DEFAULT_BASIS_SIZE, MIN_BASIS_SIZE, MAX_BASIS_SIZE = 10, 3, 100
MAX_KNOTS = 500
# Beyond 5 million median absolute deviations, the kernel loses the other knots to rounding.
MIN_SHRINKAGE = 4e-6


class Smooth:
    """Over the fitted rows, the basis functions are orthogonal to each other and to 1 and x."""

    def __init__(self, spec: VaryingTermSpec, values: Values, index: pd.Index) -> None:
        (self.expression,) = spec.terms.factors
        self.text = f"s({self.expression.text})"
        factor = EncodedFactor.from_values(self.expression, values)
        if factor.levels or factor.width > 1:
            raise UserError(f"{spec.text} needs a column of numbers.", "Remove the s().")
        self.factors, x = [factor], self.expression(values)
        distinct = np.unique(x)
        size = _resolve_basis_size(spec, len(distinct))
        self.sizes, self.labels = [size - 2], [f"sd({self.text})"]
        self.pairs: dict[str, tuple[int, int]] = {}
        self.x_min, self.x_range = distinct[0], np.ptp(distinct)

        indices = np.linspace(0, len(distinct) - 1, min(len(distinct), MAX_KNOTS)).round()
        knots, x = self._rescale_x(distinct[indices.astype(int)]), self._rescale_x(x)
        knot_values = _build_thin_plate_basis(knots, size)
        basis = CubicSpline(knots, knot_values, bc_type="natural")(x)
        linear_fit = np.linalg.lstsq(np.vander(x, 2), basis)[0]
        residuals = basis - np.vander(x, 2) @ linear_fit
        _, singular_values, rotation = np.linalg.svd(residuals, full_matrices=False)
        knot_values = (knot_values - np.vander(knots, 2) @ linear_fit) @ rotation.T
        # The median basis function has an RMS of 1. The signs are fixed, since the report
        # rebuilds this basis, possibly with another LAPACK.
        knot_values *= np.sign(knot_values[-1]) * np.sqrt(len(x)) / np.median(singular_values)
        self.spline = CubicSpline(knots, knot_values, bc_type="natural")

    def evaluate_penalized_basis(self, x: np.ndarray) -> np.ndarray:
        """Return shape (row, k - 2), extrapolated linearly. `x` may include a complex step."""
        rescaled = self._rescale_x(x)
        clipped = np.clip(rescaled.real, 0, 1)
        return self.spline(clipped) + self.spline(clipped, 1) * (rescaled - clipped)[:, None]

    def find_linear_column(self, fixed: Design) -> int:
        """Return the index of the smooth's linear term among the columns of `fixed`."""
        texts = [factor.expression.text for factor in fixed.factors]
        names = (self.expression.text, f"I({self.expression.text})")
        for j, parts in enumerate(fixed.columns):
            if len(parts) == 1 and texts[parts[0][0]] in names:
                return j
        raise UserError(f"{self.text} needs its linear term.", f"Do not subtract {names[0]}.")

    def compute_scales(self, values: Values, row_count: int) -> np.ndarray:
        """Return the unit of the sd. Raise `UserError` if rounding has destroyed the basis."""
        x = self.expression(values)
        shrinkage = compute_shrinkage([x], row_count)
        if shrinkage.min() < MIN_SHRINKAGE:
            raise UserError(
                f"{self.text}: the value {x[np.argmin(shrinkage)]:g} is too far from the median "
                f"{np.median(x):g} to compute a spline basis.",
                "Empty the cell if it is a missing-value code, or use a transform: s(log(x)).",
            )
        return np.ones(1)

    def build_entries(
        self, values: Values, row_count: int, intervention: Intervention
    ) -> tuple[np.ndarray, np.ndarray]:
        basis = self.evaluate_penalized_basis(self.expression(intervention.apply_to_values(values)))
        return np.broadcast_to(np.arange(self.sizes[0]), basis.shape), basis

    def _rescale_x(self, x: np.ndarray) -> np.ndarray:
        return (x - self.x_min) / self.x_range


def _resolve_basis_size(spec: VaryingTermSpec, distinct_count: int) -> int:
    if distinct_count < MIN_BASIS_SIZE:
        raise UserError(f"{spec.text} needs {MIN_BASIS_SIZE} distinct values.", "Remove the s().")
    max_size = min(MAX_BASIS_SIZE, distinct_count)
    size = spec.options.get("k", min(DEFAULT_BASIS_SIZE, distinct_count))
    if set(spec.options) - {"k"} or size not in range(MIN_BASIS_SIZE, max_size + 1):
        hint = f"Set it to a whole number from {MIN_BASIS_SIZE} to {max_size}."
        raise UserError(f"{spec.text}: a smooth's one option is k, the basis size.", hint)
    return int(size)


def _build_thin_plate_basis(knots: np.ndarray, size: int) -> np.ndarray:
    """Return the values at `knots` of `size` - 2 natural splines with an identity penalty."""
    kernel = np.abs(knots[:, None] - knots) ** 3
    eigenvalues, vectors = np.linalg.eigh(kernel)
    leading = vectors[:, np.argsort(-np.abs(eigenvalues))[:size]]
    weights = leading @ null_space(np.vander(knots, 2).T @ leading)
    penalties, directions = np.linalg.eigh(weights.T @ kernel @ weights)
    # Knots that nearly coincide leave a penalty at the level of rounding error.
    penalties = np.maximum(penalties, 1e-15 * penalties.max())
    return kernel @ weights @ directions / np.sqrt(penalties)
