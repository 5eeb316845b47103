"""PyMC, sampled by nutpie's NUTS on a Numba-compiled density."""

from functools import partial
from typing import Any

from crossbayes.engines.shared import contract
from crossbayes.engines.shared.contract import Engine, NutsOptions, Run, Stopwatch, Task
from crossbayes.model.hooks import Values

UNTUNED_STEP_SIZE = "0.1"
STAT_COLUMNS = {"diverging": "diverging", "energy": "energy", "tree_depth": "depth"}


def sample(task: Task) -> Run:
    from crossbayes.engines.shared.parallel import run_chains
    from crossbayes.engines.shared.pymc.compilation import compile_model, remove_component_markers
    from crossbayes.engines.shared.pymc.density import open_log_density

    with (compiling := Stopwatch()).measure_time():
        compiled, free_names = compile_model(task)
    variables, stats, seconds = run_chains(task, partial(_sample_chain, compiled, task))
    stats["reached_max_treedepth"] = stats["tree_depth"] >= task.options.max_tree_depth
    density = partial(open_log_density, compiled, variables)
    constrained = {name: draws for name, draws in variables.items() if not name.endswith("__")}
    reported = remove_component_markers(constrained)
    return Run(
        reported,
        stats,
        compiling.seconds,
        seconds,
        open_log_density=density,
        sampled_names=free_names,
    )


def _sample_chain(compiled: Any, task: Task, seed: int) -> tuple[Values, Values]:
    import nutpie

    sampling = task.sampling
    trace = nutpie.sample(
        compiled,
        tune=max(sampling.burn_in, 1),  # nutpie panics at 0; its trace includes the tuning draws
        draws=sampling.iterations - max(sampling.burn_in, 1),
        chains=1,
        seed=seed,
        step_size_adapt_method="dual_average" if sampling.burn_in else UNTUNED_STEP_SIZE,
        target_accept=task.options.target_accept,
        maxdepth=task.options.max_tree_depth,
        progress_bar=False,
        return_raw_trace=True,  # nutpie's conversion to ArviZ takes longer than the chain
    )
    (draws,), (stats,) = trace.get_arrow_trace()
    kept, shapes = slice(sampling.burn_in, None, sampling.thin), compiled.shapes
    return (
        {name: _read_column(draws, name).reshape(-1, *shapes[name])[kept] for name in shapes},
        {name: _read_column(stats, column)[kept] for name, column in STAT_COLUMNS.items()},
    )


def _read_column(batch: Any, name: str) -> Any:
    import pyarrow as pa

    column = pa.array(batch.column(name))
    flat = column.flatten() if pa.types.is_nested(column.type) else column
    return flat.to_numpy(zero_copy_only=False)


ENGINE = Engine(
    sample,
    model_file="pymc_model.py",
    options=NutsOptions,
    start_seconds=15,
    missing=partial(contract.describe_missing_packages, "pymc", "pymc", "nutpie"),
    versions=partial(contract.get_package_versions, "pymc", "nutpie", "pytensor", "numba"),
)
