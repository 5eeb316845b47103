"""A Gibbs sampler written for one model: its `gibbs.py`, compiled by Numba."""

from functools import cache, partial
from pathlib import Path
from typing import Any

from crossbayes.config.sampling import MIN_DRAWS, Sampling
from crossbayes.engines.shared.contract import Engine, Run, Stopwatch, Task, get_package_versions
from crossbayes.model.hook_loader import import_file, load_hooks
from crossbayes.model.hooks import GibbsHooks, Values
from crossbayes.utils.files import get_cache_directory, hash_text
from crossbayes.utils.hardware import describe_instruction_set

TRIAL_SAMPLING = Sampling(iterations=MIN_DRAWS, burn_in=0, chains=1)
get_versions = partial(get_package_versions, "numba", "numpy")
_compiled_files: set[Path] = set()


def sample(task: Task) -> Run:
    import numpy as np
    from filelock import FileLock

    from crossbayes.engines.shared.parallel import run_chains

    compiling, preparing = Stopwatch(), Stopwatch()
    with compiling.measure_time():
        hooks, functions, cache_directory = _load_sampler(task.file)
    with preparing.measure_time():
        data = hooks.inputs(task.data) if hooks.inputs else task.data

    def run_chain(seed: int, sampling: Sampling = task.sampling) -> tuple[Values, Values]:
        rng = np.random.Generator(np.random.SFC64(seed))
        return hooks.chain(data, task.start(seed), rng, sampling), {}

    if task.file not in _compiled_files:
        # Numba's cache index is not safe for two writers, so it is written only under a lock.
        with compiling.measure_time(), FileLock(cache_directory / "lock"):
            run_chain(task.seeds[0], TRIAL_SAMPLING)
        for function in functions:
            function._cache.disable()
        _compiled_files.add(task.file)
    variables, stats, seconds = run_chains(task, run_chain, use_threads=task.threads > 1)
    return Run(variables, stats, compiling.seconds, preparing.seconds + seconds)


@cache
def _load_sampler(file: Path) -> tuple[GibbsHooks, list[Any], Path]:
    """Return the hooks of `file`, its jitted functions, and their cache directory."""
    from unittest.mock import patch

    import numba

    from crossbayes.engines.shared.numba.cache import enable_cache_checksums
    from crossbayes.engines.shared.numba.fingerprint import hash_jitted_functions

    enable_cache_checksums()
    # `cache=True` would write to the model directory, under a key that misses imported files.
    with patch("numba.core.dispatcher.Dispatcher.enable_caching", autospec=True) as requests:
        hooks, module = load_hooks(GibbsHooks, file), import_file(file)
    jitted = filter(numba.extending.is_jitted, vars(module).values())
    functions = [function for function in jitted if function.__module__ == module.__name__]
    functions += [call.args[0] for call in requests.call_args_list]
    key = hash_text(hash_jitted_functions(functions), get_versions(), describe_instruction_set())
    directory = get_cache_directory("numba", key)
    with patch("numba.config.CACHE_DIR", str(directory)):
        for function in functions:
            function.enable_caching()
    return hooks, functions, directory


ENGINE = Engine(sample, model_file="gibbs.py", versions=get_versions)
