"""The `LogDensity` of a compiled model, in the coordinates that its sampler uses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from crossbayes.model.hooks import Values
from crossbayes.model.log_density import LogDensityFunction

PROBE_DRAW_COUNT = 64


@dataclass(frozen=True)
class EngineLogDensity:
    """Both functions take (points, size) arrays, and return NaN where the engine fails."""

    draws: np.ndarray  # (PROBE_DRAW_COUNT, size), from the fit
    log_density_unconstrained: LogDensityFunction
    compute_variables: Callable[[np.ndarray], Values]  # by the model file's names

    @property
    def size(self) -> int:
        return self.draws.shape[1]


def select_probe_draws(draws: np.ndarray) -> np.ndarray:
    """Return PROBE_DRAW_COUNT evenly spaced rows of the (chain, draw, ...) array `draws`."""
    chain_count, draw_count = draws.shape[:2]
    indices = np.linspace(0, chain_count * draw_count - 1, PROBE_DRAW_COUNT).astype(int)
    return draws[np.divmod(indices, draw_count)]


def flatten_variables(arrays: Values) -> np.ndarray:
    """Concatenate (points, ...) arrays into one (points, size) array."""
    return np.hstack([np.reshape(array, (len(array), -1)) for array in arrays.values()])


def unflatten_variables(points: np.ndarray, shapes: Mapping[str, tuple[int, ...]]) -> Values:
    """Invert `flatten_variables`. `shapes` has the shape of each variable at one point."""
    ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes.values()])
    blocks = zip(shapes, np.split(points, ends[:-1], axis=1), strict=True)
    return {name: block.reshape(len(points), *shapes[name]) for name, block in blocks}
