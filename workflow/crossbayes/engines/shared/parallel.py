"""Run the chains of a fit in threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from crossbayes.engines.shared.contract import Stopwatch, Task
from crossbayes.model.hooks import Values


def run_chains(
    task: Task, run_chain: Callable[[int], tuple[Values, Values]], use_threads: bool = True
) -> tuple[Values, Values, float]:
    """Stack the (variables, stats) of `run_chain(seed)` by chain, and add their total seconds."""

    def run_timed_chain(seed: int) -> tuple[Values, Values, float]:
        with (stopwatch := Stopwatch()).measure_time():
            variables, stats = run_chain(seed)
        return variables, stats, stopwatch.seconds

    with ThreadPoolExecutor(task.threads) as pool:
        results = (pool.map if use_threads else map)(run_timed_chain, task.seeds)
        variables, stats, seconds = zip(*results, strict=True)
    return _stack_chains(variables), _stack_chains(stats), sum(seconds)


def _stack_chains(chains: tuple[Values, ...]) -> Values:
    return {name: np.stack([chain[name] for chain in chains]) for name in chains[0]}
