"""Stan's Pathfinder: normals found along several optimisers' paths, then importance resampling."""

from dataclasses import replace

from pydantic import Field

from crossbayes.config.schema import Count, Settings
from crossbayes.engines.shared.contract import Run, Task
from crossbayes.engines.shared.stan import cmdstan


class PathfinderOptions(Settings):
    paths: Count = Field(4, le=1_000)
    """Optimisers, each from its own start."""
    resample: bool = True
    """Resample the paths' draws by their Pareto-smoothed importance weights, as Stan does."""


def sample(task: Task) -> Run:
    from crossbayes.engines.shared.stan.approximation import run_approximation

    paths, draw_count = task.options.paths, task.sampling.chains * task.sampling.kept
    run = run_approximation(
        task,
        "pathfinder",
        ("lp__", "lp_approx__"),
        num_paths=paths,
        num_single_draws=-(-draw_count // paths),
        # Stan would give only the weights of the draws that it keeps, which hides a bad Pareto k.
        psis_resample=False,
    )
    return _resample_draws(run, task.seeds[0]) if task.options.resample else run


def _resample_draws(run: Run, seed: int) -> Run:
    """Resample `run.variables`. The weights are renamed, since they do not apply to the result."""
    import numpy as np
    from arviz_stats.base import array_stats

    raw_weights = run.stats["log_weight"]
    finite = np.flatnonzero(np.isfinite(raw_weights))
    log_weights = array_stats.psislw(-raw_weights.ravel()[finite])[0]  # it negates its argument
    weights = np.exp(log_weights - log_weights.max())
    rng, shape = np.random.default_rng(seed), raw_weights.shape
    index = np.unravel_index(rng.choice(finite, shape, p=weights / weights.sum()), shape)
    variables = {name: draws[index] for name, draws in run.variables.items()}
    return replace(run, variables=variables, stats={"proposal_log_weight": raw_weights})


ENGINE = cmdstan.define_engine(sample, kind="approximation", options=PathfinderOptions)
