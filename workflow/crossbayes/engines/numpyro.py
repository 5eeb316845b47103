"""NumPyro's NUTS in float64, with a whole chain compiled as one XLA program."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from crossbayes.engines.shared import contract
from crossbayes.engines.shared.contract import Engine, NutsOptions, Run, Stopwatch, Task
from crossbayes.utils.errors import FitError
from crossbayes.utils.files import hash_file

get_versions = partial(contract.get_package_versions, "numpyro", "jax", "jaxlib")
# By model file, fixed values and array shapes, so that replicates trace the model only once.
_cache_keys: dict[tuple[object, ...], tuple[object, ...] | None] = {}


def sample(task: Task) -> Run:
    import jax
    import numpy as np

    from crossbayes.engines.shared.numpyro.density import open_log_density
    from crossbayes.engines.shared.numpyro.xla import compile_function
    from crossbayes.engines.shared.parallel import run_chains
    from crossbayes.results.draws import split_complex

    with (compiling := Stopwatch()).measure_time(), jax.enable_x64():
        model, arrays, model_key = _bind_model(task)
        key = model_key and (*model_key, task.sampling, task.options, get_versions())
        compiled = compile_function(partial(_run_chain, model, task), (np.uint32(0), arrays), key)

    def run_chain(seed: int) -> tuple[dict, dict]:
        with jax.enable_x64():
            return jax.device_get(compiled(np.uint32(seed), arrays)[:2])

    variables, stats, seconds = run_chains(task, run_chain)
    # NumPyro's own check of the start does not run in compiled code.
    if not np.isfinite(stats["energy"]).any(axis=1).all():
        raise FitError(
            f"{task.file.name} has no finite log density at any start.",
            "Check the data for missing values, and for values outside a distribution's support.",
        )
    stats["tree_depth"] = np.floor(np.log2(np.maximum(stats.pop("steps"), 1))) + 1
    stats["reached_max_treedepth"] = stats["tree_depth"] >= task.options.max_tree_depth
    density_key = model_key and (*model_key, get_versions())
    density = partial(open_log_density, model, arrays, density_key, variables)
    reported = split_complex(variables)
    *_, sites = compiled.out_info
    return Run(
        reported,
        stats,
        compiling.seconds,
        seconds,
        open_log_density=density,
        sampled_names=list(sites),
    )


def _bind_model(task: Task) -> tuple[Callable, dict[str, Any], tuple[object, ...] | None]:
    """Return the model as a function of its symbolic arrays, those arrays, and its cache key."""
    import numpy as np

    from crossbayes.engines.shared.numpyro.xla import get_signature, hash_computation
    from crossbayes.engines.shared.python_model import hash_values, load_python_model

    model, data, fixed = load_python_model(task)
    if fixed is None:
        return lambda _: model(data), {}, None
    arrays = {name: value for name, value in data.items() if name not in fixed}

    def run_model(symbolic: dict) -> None:
        model(symbolic | fixed)

    variant = (task.file, hash_values(fixed), get_signature(arrays))
    if variant not in _cache_keys:
        digest = hash_computation(partial(_evaluate_model, run_model), (np.uint32(0), arrays))
        _cache_keys[variant] = (digest, hash_file(Path(__file__))) if digest else None
    return run_model, arrays, _cache_keys[variant]


def _evaluate_model(model: Callable, seed: Any, arrays: dict) -> tuple[Any, dict]:
    """Compute all that NUTS takes from `model`: a start, its energy and gradient, and its sites.

    The gradient is included because a custom derivative rule does not affect the energy.
    """
    import jax
    from numpyro.infer.util import initialize_model

    info = initialize_model(jax.random.key(seed), model, dynamic_args=True, model_args=(arrays,))
    return info.param_info, info.postprocess_fn(arrays)(info.param_info.z)


def _run_chain(model: Callable, task: Task, seed: Any, arrays: dict) -> tuple[dict, dict, dict]:
    """Return the draws, their statistics, and the latent sites as keys without values."""
    import jax
    from jax import lax
    from numpyro.infer import NUTS

    sampling, options = task.sampling, task.options
    target, depth = options.target_accept, options.max_tree_depth
    kernel = NUTS(model, target_accept_prob=target, max_tree_depth=depth)
    start = kernel.init(jax.random.key(seed), sampling.burn_in, model_args=(arrays,))

    def draw_next_kept(state: Any, index: Any) -> tuple[Any, Any]:
        iterations = jax.numpy.where(index == 0, sampling.burn_in + 1, sampling.thin)
        state = lax.fori_loop(0, iterations, lambda _, s: kernel.sample(s, (arrays,), {}), state)
        stats = {"diverging": state.diverging, "energy": state.energy, "steps": state.num_steps}
        return state, (state.z, stats)

    _, (unconstrained, stats) = lax.scan(draw_next_kept, start, jax.numpy.arange(sampling.kept))
    variables = lax.map(kernel.postprocess_fn((arrays,), {}), unconstrained)
    return variables, stats, dict.fromkeys(unconstrained)


ENGINE = Engine(
    sample,
    model_file="numpyro_model.py",
    options=NutsOptions,
    start_seconds=8,
    missing=partial(contract.describe_missing_packages, "numpyro", "numpyro"),
    versions=get_versions,
)
