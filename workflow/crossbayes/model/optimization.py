"""The mode of a log density and its Hessian, by finite differences."""

import numpy as np

from crossbayes.model.log_density import LogDensityFunction
from crossbayes.utils.errors import FitError

STEP = 0.02  # in standard deviations, since every difference is taken in whitened coordinates
MAX_STEPS = 200
MODE_TOLERANCE = 1e-6  # standard deviations from the mode
MAX_PARAMETERS = 600  # each step takes twice their square in evaluations
DIRECTIONS_PER_BATCH = 5_000


class ModeNotFoundError(FitError):
    """The optimizer stopped at `last_point` without convergence."""

    def __init__(self, last_point: np.ndarray) -> None:
        super().__init__(
            "The optimiser did not converge to a mode with a definite Hessian.",
            "The posterior may have no mode, or be flat in some direction: use an MCMC engine.",
        )
        self.last_point = last_point


def find_mode(
    log_density: LogDensityFunction,
    centre: np.ndarray,
    scale: np.ndarray,
    max_step: np.ndarray | float = np.inf,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mode and its scale, by Newton's method from the initial `centre` and `scale`.

    Each step whitens the coordinates again, so the result does not depend on the units. At the
    mode, scale @ scale.T is the inverse negative Hessian. `max_step` limits each coordinate's step.
    """
    if len(centre) > MAX_PARAMETERS:
        raise FitError(
            f"The search for a mode takes up to {MAX_PARAMETERS} parameters, and the model has "
            f"{len(centre):,}. Use an MCMC engine."
        )
    if not np.isfinite(log_density(centre[None])[0]):
        raise FitError("The log density is not finite at the starting point.")
    last_distance = np.inf
    for _ in range(MAX_STEPS):
        value, gradient, hessian = compute_derivatives(log_density, centre, scale)
        if not np.isfinite(value):
            break
        if not (np.isfinite(gradient).all() and np.isfinite(hessian).all()):
            scale = scale / 10
            continue
        curvatures, directions = np.linalg.eigh(-hessian)
        whitening = directions / np.sqrt(np.clip(np.abs(curvatures), 1e-4, None))
        whitened_gradient, scale = gradient @ whitening, scale @ whitening
        step, distance = scale @ whitened_gradient, np.linalg.norm(whitened_gradient)
        step /= max(1, np.max(np.abs(step) / max_step))
        # Rounding in a large log density, or in a large location, limits what can be resolved.
        resolution = np.abs(np.linalg.pinv(scale, rtol=0)) @ np.spacing(np.abs(centre))
        rounding_error = 20 * (np.spacing(abs(value)) / STEP + resolution.max())
        # So does truncation error where the curvature changes quickly: the steps stop shrinking.
        is_stalled, last_distance = last_distance <= distance < 1e-3, distance
        if is_stalled or distance < max(MODE_TOLERANCE, min(rounding_error, 1e-3)):
            if curvatures.min() < -0.5:
                break  # a saddle point
            if np.abs(curvatures - 1).max() < 0.1:
                return centre + step, scale
        if distance < 0.01:
            centre = centre + step
        else:
            trials = centre + 0.5 ** np.arange(12)[:, None] * step
            values = log_density(trials)
            centre, scale = (
                (trials[values.argmax()], scale) if values.max() > value else (centre, scale / 10)
            )
        if not np.abs(scale).max() < 1e100:
            break
    raise ModeNotFoundError(centre)


def compute_derivatives(
    log_density: LogDensityFunction, centre: np.ndarray, scale: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The value, gradient and Hessian in z of log_density(centre + scale @ z), to fourth order."""
    size = len(centre)
    rows, columns = np.triu_indices(size, 1)
    value = float(log_density(centre[None])[0])

    def compute_differences(multiple: int) -> np.ndarray:
        """Return the differences along each axis, then along the sum of each pair of axes."""
        steps = multiple * STEP * scale.T
        values = [log_density(centre + steps)]
        for i in range(0, len(rows), DIRECTIONS_PER_BATCH):
            batch = slice(i, i + DIRECTIONS_PER_BATCH)
            values.append(log_density(centre + (steps[rows[batch]] + steps[columns[batch]])))
        return np.concatenate(values) - value

    with np.errstate(invalid="ignore"):
        backward2, backward, forward, forward2 = map(compute_differences, (-2, -1, 1, 2))
        gradients = (8 * (forward - backward) - (forward2 - backward2)) / (12 * STEP)
        curvatures = (16 * (forward + backward) - (forward2 + backward2)) / (12 * STEP**2)
        hessian = np.diag(curvatures[:size])
        mixed = (curvatures[size:] - curvatures[rows] - curvatures[columns]) / 2
    hessian[rows, columns] = hessian[columns, rows] = mixed
    return value, gradients[:size], hessian
