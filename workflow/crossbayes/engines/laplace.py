"""The Laplace approximation: a normal at the mode, on the parameters' constrained scale."""

from functools import partial
from typing import TYPE_CHECKING

from crossbayes.engines.shared.contract import Engine, Run, Stopwatch, Task, get_package_versions
from crossbayes.utils.errors import FitError

if TYPE_CHECKING:
    import numpy as np

    from crossbayes.model.posterior import Posterior

MAX_BATCHES = 200
MAX_BOUNDED_STEP = 2.0
BOUND_TOLERANCE = 1e-4  # as a fraction of the initial distance from the bound


def sample(task: Task) -> Run:
    import numpy as np

    posterior, stopwatch = task.posterior, Stopwatch()
    assert posterior is not None  # the model file is the reference log density
    with stopwatch.measure_time():
        mode, scale = _find_constrained_mode(posterior)
        draw_chain = partial(_draw_within_bounds, posterior, mode, scale, task.sampling.kept)
        z = np.concatenate([draw_chain(seed) for seed in task.seeds])
    shape = (task.sampling.chains, task.sampling.kept)
    values = posterior.unflatten(mode + z @ scale.T)
    variables = {name: array.reshape(*shape, *array.shape[1:]) for name, array in values.items()}
    stats = {"log_q": -0.5 * (z**2).sum(axis=1).reshape(shape)}
    return Run(variables, stats, 0.0, stopwatch.seconds, normal=(mode, scale))


def _find_constrained_mode(posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
    """Optimize in unconstrained coordinates with no Jacobian, which gives the constrained mode."""
    import numpy as np

    from crossbayes.model.optimization import ModeNotFoundError, find_mode

    # Near a bound the unconstrained density is flat, so a long step there could never return.
    bounded = np.isfinite(posterior.lower) | np.isfinite(posterior.upper)
    max_step = np.where(bounded, MAX_BOUNDED_STEP, np.inf)
    try:
        point, scale = find_mode(
            lambda u: posterior.log_density(posterior.constrain(u)), *posterior.guess, max_step
        )
    except ModeNotFoundError as error:
        _raise_if_at_bound(posterior, error.last_point)
        raise
    # The gradient is zero at the mode, so the Hessian transforms by the chain rule alone.
    derivative = posterior.compute_constrain_derivative(point)
    return posterior.constrain(point), derivative[:, None] * scale


def _raise_if_at_bound(posterior: Posterior, last_point: np.ndarray) -> None:
    """Raise FitError if the optimizer's `last_point` is at a bound of a parameter."""
    import numpy as np

    bounds = np.array([posterior.lower, posterior.upper])
    before = np.abs(posterior.constrain(posterior.guess[0]) - bounds)
    after = np.abs(posterior.constrain(last_point) - bounds)
    with np.errstate(invalid="ignore"):
        ratio = np.nan_to_num(after / before, nan=1)
    side, index = np.unravel_index(ratio.argmin(), ratio.shape)
    if ratio[side, index] < BOUND_TOLERANCE:
        raise FitError(
            f"The posterior has no mode to approximate: its density keeps rising as "
            f"{posterior.names[index]} approaches {bounds[side, index]:g}. Use an MCMC engine."
        )


def _draw_within_bounds(
    posterior: Posterior, mode: np.ndarray, scale: np.ndarray, draw_count: int, seed: int
) -> np.ndarray:
    """Draw standard normal rows z, rejecting those where mode + scale @ z is out of bounds."""
    import numpy as np

    rng, kept = np.random.default_rng(seed), np.empty((0, len(mode)))
    for _ in range(MAX_BATCHES):
        z = rng.standard_normal((draw_count, len(mode)))
        kept = np.vstack([kept, z[posterior.contains(mode + z @ scale.T)]])
        if len(kept) >= draw_count:
            return kept[:draw_count]
    raise FitError(
        "The mode lies at a bound: nearly all of the normal approximation is outside the "
        "parameters' range. Use an MCMC engine."
    )


ENGINE = Engine(
    sample,
    model_file="density.py",
    kind="approximation",
    versions=partial(get_package_versions, "numpy", "scipy"),
)
