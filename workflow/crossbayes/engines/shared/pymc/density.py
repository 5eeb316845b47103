"""A PyMC model's log density, from the two functions that nutpie compiled to sample it."""

from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import POINTER, c_double
from typing import Any

import numpy as np

from crossbayes.engines.shared import log_density
from crossbayes.engines.shared.pymc.compilation import remove_component_markers
from crossbayes.model.hooks import Values


@contextmanager
def open_log_density(compiled: Any, variables: Values) -> Iterator[log_density.EngineLogDensity]:
    """`variables` includes the unconstrained ones, such as `tau_log__`. nutpie lists them first."""
    size, data = compiled.n_dim, compiled.user_data.ctypes.data

    def compute_log_density(points: np.ndarray) -> np.ndarray:
        values, gradient = np.full((len(points), 1), np.nan), np.empty(size)
        for point, value in zip(np.ascontiguousarray(points), values, strict=True):
            compiled.compiled_logp_func.ctypes(size, *_get_pointers(point, gradient, value), data)
        return values[:, 0]

    def compute_variables(points: np.ndarray) -> Values:
        values = np.full((len(points), compiled.n_expanded), np.nan)
        for point, row in zip(np.ascontiguousarray(points), values, strict=True):
            compiled.compiled_expand_func.ctypes(size, len(row), *_get_pointers(point, row), data)
        return remove_component_markers(log_density.unflatten_variables(values, compiled.shapes))

    draws = {name: log_density.select_probe_draws(variables[name]) for name in compiled.shapes}
    points = log_density.flatten_variables(draws)[:, :size]
    yield log_density.EngineLogDensity(points, compute_log_density, compute_variables)


def _get_pointers(*arrays: np.ndarray) -> list[Any]:
    return [array.ctypes.data_as(POINTER(c_double)) for array in arrays]
