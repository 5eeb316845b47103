"""The default study from command to report, against the three baseline scripts in sequence."""

import os
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.harness import Row, measure_medians, measure_seconds
from crossbayes.utils.environment import build_job_environment
from crossbayes.utils.install_paths import ROOT_DIRECTORY

SNAKEMAKE = [sys.executable, "-m", "snakemake"]


def time_command(command, cache):
    """Time `command` on all cores, with every engine's cache in `cache`."""
    environment = {
        k: v for k, v in os.environ.items() if k == "PATH" or k not in build_job_environment()
    }
    environment |= {
        "CROSSBAYES_CACHE": str(cache),
        "PYTENSOR_FLAGS": f"base_compiledir={cache}/pytensor",
        "JAX_COMPILATION_CACHE_DIR": f"{cache}/jax",
    }
    return measure_seconds(
        lambda: subprocess.run(
            command, cwd=ROOT_DIRECTORY, env=environment, capture_output=True, check=True
        )
    )


def time_study(directory, seed):
    return time_command(
        [*SNAKEMAKE, "--directory", directory, "--config", f"seed={seed}"], directory / "cache"
    )


def time_baseline_scripts(directory, seed):
    command = [sys.executable, "-m", "benchmarks.baselines"]
    return sum(
        time_command([*command, engine, str(seed), directory], directory / "baseline_cache")
        for engine in ("stan", "pymc", "numpyro")
    )


def build_row(title, timings, target):
    seconds, baseline_seconds = timings
    return Row(
        title, f"{seconds:.2f} s", f"{baseline_seconds:.2f} s", baseline_seconds / seconds, target
    )


def run_benchmark():
    with tempfile.TemporaryDirectory() as root:

        def create_directory():
            return Path(tempfile.mkdtemp(dir=root))

        cold = measure_medians(
            lambda: time_study(create_directory(), 20),
            lambda: time_baseline_scripts(create_directory(), 20),
        )
        directory, seeds = create_directory(), count(21)
        time_study(directory, 20), time_baseline_scripts(directory, 20)
        warm = measure_medians(
            lambda: time_study(directory, next(seeds)),
            lambda: time_baseline_scripts(directory, next(seeds)),
        )
        time_study(directory, 20)
        idle = measure_medians(
            lambda: time_study(directory, 20),
            lambda: time_command([*SNAKEMAKE, "--version"], directory),
            repeats=7,
        )
        usage = measure_medians(
            lambda: time_command([sys.executable, "-m", "crossbayes", "--help"], directory),
            lambda: time_command([sys.executable, "-c", "import crossbayes"], directory),
            repeats=7,
        )
    return [
        build_row("Default study, new seed, caches warm", warm, 2),
        build_row("Default study, every cache empty", cold, 1),
        build_row("`snakemake` with nothing to do, beside `snakemake --version`", idle, 0.5),
        Row("`crossbayes --help`", f"{usage[0]:.2f} s"),
        Row("`import crossbayes`", f"{usage[1]:.2f} s"),
    ]
