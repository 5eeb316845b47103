"""Replicates per core-second against a baseline loop, Gibbs throughput, and a large dry run.

`python -m benchmarks.simulation 100000` runs only the Gibbs study, at that size.
"""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.harness import Row

ENGINES = ["stan", "pymc", "numpyro"]
REPLICATES, BASELINE_REPLICATES, GIBBS_REPLICATES = 200, 6, 10_000
ONE_CHAIN = {"sampling": {"iterations": 10_000, "chains": 1}}
MILLION_FIT_STUDY = {
    "replicates": 37_038,
    "grid": {"n": [50, 100, 500], "censoring": [0.05, 0.3, 0.6]},
    "fits": ENGINES,
}


def get_core_seconds():
    """Return the CPU time of this process and its terminated children."""
    return sum(os.times()[:4])


def run_study(settings, *options, cache=None):
    """Return wall seconds, core-seconds, and samples of the largest process's RSS in MB.

    Each call has a new directory, since batches that are already stored are not refitted.
    """
    with tempfile.TemporaryDirectory() as directory:
        study = Path(directory, "study.yaml")
        study.write_text(json.dumps(settings))
        command = [sys.executable, "-m", "crossbayes", "run", str(study), "--dir", directory]
        environment = os.environ | ({"CROSSBAYES_CACHE": cache} if cache else {})
        start, core_seconds, memory = time.perf_counter(), get_core_seconds(), []
        with Path(directory, "log").open("w") as log:
            process = subprocess.Popen(
                [*command, "--", *options], stdout=log, stderr=log, env=environment
            )
            while True:
                try:
                    process.wait(1)
                    break
                except subprocess.TimeoutExpired:
                    memory.append(measure_max_process_memory(process.pid))
        assert process.returncode == 0, Path(directory, "log").read_text()
        return time.perf_counter() - start, get_core_seconds() - core_seconds, memory


def measure_max_process_memory(pid):
    processes = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    sizes = [0]
    for process in processes:
        try:
            sizes.append(process.memory_info().rss / 1e6)
        except psutil.NoSuchProcess:
            continue
    return max(sizes)


def run_baseline_loop(replicates):
    """Print the core-seconds used by the end of each replicate."""
    import arviz as az
    import numpy as np

    fits = [importlib.import_module(f"benchmarks.baselines.{name}_fit").fit for name in ENGINES]
    core_seconds = []
    for seed in range(replicates):
        rng = np.random.default_rng(seed)
        X = np.column_stack([np.ones(100), rng.uniform(1.5, 3, 100)])
        y = np.maximum(rng.normal(X @ [-2, 2]), 0)
        for fit in fits:
            az.summary(fit(X, y, 0.0, seed, chains=1), var_names=["beta", "tau", "sigma"])
        core_seconds.append(get_core_seconds())
    print(json.dumps(core_seconds))


def time_baseline_loop(replicates, cache):
    code = f"from benchmarks.simulation import run_baseline_loop; run_baseline_loop({replicates})"
    variables = {"CROSSBAYES_CACHE": cache, "PYTENSOR_FLAGS": f"base_compiledir={cache}/plain"}
    process = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.splitlines()[-1])


def measure_nuts_engines():
    rows, study = [], {"replicates": REPLICATES, "fits": ENGINES, **ONE_CHAIN}
    with tempfile.TemporaryDirectory() as cache:
        cold = time_baseline_loop(BASELINE_REPLICATES, cache)
        marginal_seconds = (cold[-1] - cold[0]) / (BASELINE_REPLICATES - 1)
        first_seconds = {
            "nothing compiled yet": cold[0],
            "compiled before": time_baseline_loop(1, cache)[0],
        }
        for state, first in first_seconds.items():
            seconds = run_study(study, cache=cache)[1] / REPLICATES
            baseline = (first + (REPLICATES - 1) * marginal_seconds) / REPLICATES
            rows.append(
                Row(
                    f"A replicate in Stan, PyMC and NumPyro, one chain of 10,000: core-seconds "
                    f"over {REPLICATES}, with start-up and the report, {state}",
                    f"{seconds:.2f} s",
                    f"{baseline:.2f} s (a plain loop, extrapolated from {BASELINE_REPLICATES})",
                    baseline / seconds,
                    10,
                )
            )
    return [*rows, estimate_cluster_throughput("Stan, PyMC and NumPyro", seconds)]


def estimate_cluster_throughput(engines, seconds):
    title = f"An estimate, not measured: replicates in {engines} on 1,000 such cores, with no queue"
    return Row(title, f"about {float(f'{3_600_000 / seconds:.1g}'):,.0f} an hour")


def measure_gibbs_throughput(replicates):
    study = {"replicates": replicates, "batch_size": 1_000, "fits": ["gibbs"], **ONE_CHAIN}
    wall, core_seconds, memory = run_study(study, "--cores", "2")
    quarter = len(memory) // 4
    early, late = max(memory[: quarter + 1]), max(memory[2 * quarter : 3 * quarter + 1])
    row = Row(
        f"{replicates:,} Gibbs replicates, one chain of 10,000, on 2 cores",
        f"{wall:.0f} s; {replicates / core_seconds:.0f} a core-second; largest process "
        f"{early:.0f} MB early, {late:.0f} MB late, {max(memory):.0f} MB at most",
    )
    return [row, estimate_cluster_throughput("Gibbs", core_seconds / replicates)]


def run_benchmark():
    seconds = run_study(MILLION_FIT_STUDY, "--dry-run")[0]
    planning = Row(
        "Dry run of a million fits", f"{seconds:.1f} s", "10 s (the limit)", 10 / seconds, 1
    )
    return [*measure_nuts_engines(), *measure_gibbs_throughput(GIBBS_REPLICATES), planning]


if __name__ == "__main__":
    print(*measure_gibbs_throughput(int(sys.argv[1])), sep="\n")
