"""A NumPyro model's log density, compiled and cached like its sampler."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from numpyro import handlers
from numpyro.distributions import biject_to
from numpyro.infer.util import constrain_fn, potential_energy

from crossbayes.engines.shared import log_density
from crossbayes.engines.shared.log_density import PROBE_DRAW_COUNT, EngineLogDensity
from crossbayes.engines.shared.numpyro.xla import compile_function
from crossbayes.model.hooks import Values
from crossbayes.results.draws import split_complex
from crossbayes.utils.files import hash_file


@contextmanager
def open_log_density(
    model: Callable, arrays: dict, key: tuple[object, ...] | None, variables: Values
) -> Iterator[EngineLogDensity]:
    """`key` identifies what `model` computes; None disables the cache."""

    def compile_batched(function: Callable, example: Values) -> Callable:
        """Evaluate in batches of PROBE_DRAW_COUNT points, so that one compilation suffices."""
        run_batch = compile_function(
            lambda batch, data: jax.lax.map(lambda point: function(model, data, point), batch),
            (example, arrays),
            key and (*key, function.__name__, hash_file(Path(__file__))),
        )

        def call_in_batches(points: Values) -> Any:
            point_count, results = len(next(iter(points.values()))), []
            for start in range(0, point_count, PROBE_DRAW_COUNT):
                indices = np.arange(start, start + PROBE_DRAW_COUNT) % point_count
                batch = {name: values[indices] for name, values in points.items()}
                results.append(jax.device_get(run_batch(batch, arrays)))
            return jax.tree.map(lambda *parts: np.concatenate(parts)[:point_count], *results)

        return call_in_batches

    with jax.enable_x64():
        draws = {name: log_density.select_probe_draws(array) for name, array in variables.items()}
        unconstrained = compile_batched(_unconstrain_values, draws)(draws)
        shapes = {name: array.shape[1:] for name, array in unconstrained.items()}
        unflatten = partial(log_density.unflatten_variables, shapes=shapes)
        compute_log_density = compile_batched(_compute_log_density, unconstrained)
        constrain_values = compile_batched(_constrain_values, unconstrained)
        yield EngineLogDensity(
            log_density.flatten_variables(unconstrained),
            lambda points: compute_log_density(unflatten(points)),
            lambda points: split_complex(constrain_values(unflatten(points))),
        )


def _unconstrain_values(model: Callable, arrays: dict, values: dict) -> dict:
    sites = handlers.trace(handlers.substitute(model, values)).get_trace(arrays)
    return {
        name: biject_to(site["fn"].support).inv(site["value"])
        for name, site in sites.items()
        if site["type"] == "sample" and not site["is_observed"]
    }


def _compute_log_density(model: Callable, arrays: dict, unconstrained: dict) -> Any:
    return -potential_energy(model, (arrays,), {}, unconstrained)


def _constrain_values(model: Callable, arrays: dict, unconstrained: dict) -> dict:
    return constrain_fn(model, (arrays,), {}, unconstrained, return_deterministic=True)
