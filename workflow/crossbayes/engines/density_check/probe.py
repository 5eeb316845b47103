"""The density probe: both log densities at points from a fit's draws to the far tails."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

import numpy as np
import xarray as xr

from crossbayes.engines.density_check.check import UNIT_STRETCH, compute_centred_differences
from crossbayes.engines.density_check.mismatch_location import locate_mismatch
from crossbayes.engines.density_check.transformed_density import TransformedDensity
from crossbayes.engines.shared.log_density import EngineLogDensity
from crossbayes.model.posterior import Posterior
from crossbayes.utils.errors import FitError
from crossbayes.utils.path_redaction import remove_absolute_paths

STRETCHES = (UNIT_STRETCH, 3, 10, 30, 100)  # multiples of a draw's distance from the median
POINTS_PER_STRETCH = (6, 12)  # minimum and maximum
MAX_PARAMETERS = 1_000
MAX_TERMS = 100_000_000  # of the likelihood and the Jacobians; a larger model gets fewer points
# Beyond these limits, overflow dominates the comparison: the drop of the log density per row and
# parameter, and the shift of a bounded parameter on its log or logit scale.
MAX_LOG_DENSITY_DROP, MAX_UNCONSTRAINED_SHIFT = 1e5, 10


def probe_density(
    open_log_density: Callable[[], AbstractContextManager[EngineLogDensity]],
    posterior: Posterior,
    to_points: Callable[[Mapping[str, np.ndarray]], np.ndarray],
) -> xr.Dataset:
    """Return `engine`, `plain` (the reference), `tolerance` and `stretch` by point; never raise.

    The attributes may hold `fault`, or only `not_checked`. `to_points` is `TransformedDensity`'s.
    """
    try:
        if posterior.size > MAX_PARAMETERS:
            raise FitError(f"the check takes up to {MAX_PARAMETERS:,} parameters")
        with open_log_density() as engine_density, np.errstate(all="ignore"):
            return _run_probe(TransformedDensity(engine_density, posterior, to_points))
    except Exception as error:  # a model file may raise anything, and the draws remain valid
        cause = str(error) if isinstance(error, FitError) else f"{type(error).__name__}: {error}"
        line = remove_absolute_paths(cause).strip().splitlines()[0].rstrip(".")
        return xr.Dataset(attrs={"not_checked": f"The log density was not checked: {line}"})


def _run_probe(density: TransformedDensity) -> xr.Dataset:
    posterior, size = density.posterior, density.engine_density.size
    if size != posterior.size:
        raise FitError(f"the file samples {size:,} values, and the model has {posterior.size:,}")
    points, stretch = _generate_probe_points(density.engine_density.draws, posterior.row_count)
    values = density.to_constrained(points)
    usable = _select_usable_points(posterior, values, stretch == UNIT_STRETCH)
    engine, reference, tolerance = density.evaluate_densities(points[usable])
    # Points clearly outside the model's bounds differ if the engine's density is finite there.
    margin = 1e-9 * np.abs(values)
    lower, upper = posterior.lower - margin, posterior.upper + margin
    outside = ((values < lower) | (values > upper)).any(axis=1)
    engine_at_all_points = density.engine_density.log_density_unconstrained(points)
    outside &= np.isfinite(engine_at_all_points)
    columns = {
        "engine": np.append(engine, engine_at_all_points[outside]),
        "plain": np.append(reference, np.full(outside.sum(), -np.inf)),
        "tolerance": np.append(tolerance, np.ones(outside.sum())),
        "stretch": np.append(stretch[usable], stretch[outside]),
    }
    probe = xr.Dataset({name: ("point", column) for name, column in columns.items()})
    differences, tolerance = compute_centred_differences(engine, reference, tolerance)
    if (np.abs(differences) > tolerance).any():
        probe.attrs["fault"] = locate_mismatch(density, points[usable], differences, tolerance)
    return probe


def _select_usable_points(
    posterior: Posterior, values: np.ndarray, is_draw: np.ndarray
) -> np.ndarray:
    """Return a mask of the constrained `values` that are in bounds and cannot overflow."""
    reference, usable = posterior.log_density(values), posterior.contains(values)
    if not (is_draw := is_draw & usable).any():
        raise FitError("its draws lie outside the model's range")
    unconstrained = posterior.unconstrain(values)
    shifts = np.abs(unconstrained - np.median(unconstrained[is_draw], axis=0))
    is_bounded = np.isfinite(posterior.lower) | np.isfinite(posterior.upper)
    usable &= (shifts[:, is_bounded] < MAX_UNCONSTRAINED_SHIFT).all(axis=1)
    max_drop = MAX_LOG_DENSITY_DROP * (posterior.row_count + posterior.size)
    usable &= reference > reference[is_draw].max() - max_drop
    if not usable.any():
        raise FitError("the plain log density is not finite at its draws")
    return usable


def _generate_probe_points(draws: np.ndarray, row_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Stretch `draws` from their median. Every second point moves in a few coordinates only."""
    rng, term_count = np.random.default_rng(0), 8 * row_count + 40 * draws.shape[1] ** 2
    point_count = np.clip(MAX_TERMS // (len(STRETCHES) * term_count), *POINTS_PER_STRETCH)
    stretch = np.repeat(STRETCHES, point_count).astype(float)
    selected = draws[rng.permutation(len(draws))[: len(stretch)]]
    is_moved = rng.random(selected.shape) < 0.3
    is_moved[::2] = True
    offsets = selected - np.median(draws, axis=0)
    return selected + (stretch[:, None] - 1) * is_moved * offsets, stretch
