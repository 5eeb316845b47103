"""An engine's log density transformed from its own coordinates to the model's parameters.

The Jacobian is computed by central differences, so a whitened, non-centred or rescaled
implementation needs no declaration.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from crossbayes.engines.shared.log_density import EngineLogDensity
from crossbayes.model.posterior import Posterior
from crossbayes.results.reference import compute_robust_sd

# In sds of each coordinate. The long step is for parameters so large that rounding matters.
SHORT_STEP, STEP, LONG_STEP = 1e-5, 0.003, 0.3
# The error allowed for rounding and the engines' special functions: absolute, relative to the log
# density, and relative to its drop from the maximum.
ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE, DROP_TOLERANCE = 1e-6, 1e-10, 1e-7
ULPS = 8  # the error allowed in a computed parameter, in units in the last place
SAFETY_FACTOR = 10


@dataclass(frozen=True)
class TransformedDensity:
    """`to_points` converts the engine's (points, ...) variables to the model's flat points."""

    engine_density: EngineLogDensity
    posterior: Posterior
    to_points: Callable[[Mapping[str, np.ndarray]], np.ndarray]

    @cached_property
    def scale(self) -> np.ndarray:
        sd = compute_robust_sd(*np.quantile(self.engine_density.draws, [0.25, 0.75], axis=0))
        return np.where(sd > 0, sd, 1)

    def to_constrained(self, points: np.ndarray) -> np.ndarray:
        return self.to_points(self.engine_density.compute_variables(points))

    def to_unconstrained(self, points: np.ndarray) -> np.ndarray:
        return self.posterior.unconstrain(self.to_constrained(points))

    def compute_jacobian(self, point: np.ndarray, step: float = STEP) -> np.ndarray:
        """Return d(unconstrained parameters) / d(engine coordinates) at `point`."""
        offsets = np.diag(step * self.scale)
        forward, backward = point + offsets, point - offsets
        upper, lower = np.split(self.to_unconstrained(np.vstack([forward, backward])), 2)
        return (upper - lower).T / np.diag(forward - backward)

    def evaluate_densities(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the engine's and the reference constrained log densities, and their tolerance."""
        posterior, values = self.posterior, self.to_constrained(points)
        unconstrained, reference = posterior.unconstrain(values), posterior.log_density(values)
        derivative = np.abs(posterior.compute_constrain_derivative(unconstrained))
        noise = ULPS * np.spacing(np.abs(values)) / derivative
        noise += ULPS * np.spacing(np.abs(unconstrained))
        jacobians = map(self._compute_log_jacobian, points, noise, strict=True)
        log_jacobian, jacobian_error = np.array(list(jacobians)).T
        engine = self.engine_density.log_density_unconstrained(points) - log_jacobian
        engine -= posterior.log_jacobian(unconstrained)
        tolerance = ABSOLUTE_TOLERANCE + RELATIVE_TOLERANCE * np.abs(reference)
        tolerance += DROP_TOLERANCE * (reference.max() - reference)
        rounding_error = self._estimate_rounding_error(points, values, reference)
        tolerance += jacobian_error + SAFETY_FACTOR * rounding_error
        return engine, reference, np.where(np.isnan(tolerance), np.inf, tolerance)

    def _estimate_rounding_error(
        self, points: np.ndarray, values: np.ndarray, reference: np.ndarray
    ) -> np.ndarray:
        """Estimate the error in `reference` from rounding, both of `values` and in its sums."""
        rng, density, changes = np.random.default_rng(0), self.posterior.log_density, []
        for _ in range(2):
            signs = rng.choice([-1, 1], values.shape)
            changes.append(density(values + ULPS * np.spacing(values) * signs) - reference)
            # Over so short a step, a second difference is pure rounding noise.
            step = SHORT_STEP * self.scale * rng.standard_normal(points.shape)
            forward, backward = (density(self.to_constrained(points + s * step)) for s in (1, -1))
            changes.append(forward + backward - 2 * reference)
        largest = np.abs(changes).max(axis=0)
        # Coarse rounding can leave a point's own differences at zero, so the others set a minimum.
        return np.maximum(largest, np.quantile(np.nan_to_num(largest, posinf=0), 0.75))

    def _compute_log_jacobian(self, point: np.ndarray, noise: np.ndarray) -> tuple[float, float]:
        """Return the log Jacobian determinant at `point`, and a bound on its error."""
        best = (0.0, np.inf)
        for step in (STEP, LONG_STEP):
            jacobians = [self.compute_jacobian(point, size) for size in (step, 2 * step)]
            fine, coarse = np.linalg.slogdet(jacobians)[1]
            if not np.isfinite(fine + coarse):
                break
            rounding = (np.abs(np.linalg.inv(jacobians[0])) @ noise / (step * self.scale)).sum()
            if (error := 2 * abs(fine - coarse) + rounding) < best[1]:
                best = (fine, error)
            if rounding < 100 * ABSOLUTE_TOLERANCE:
                break
        return best
