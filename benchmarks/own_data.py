"""Fitting a data file: scaling with the row count, by CLI and API, and against Bambi."""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Row, measure_medians, measure_seconds
from crossbayes.utils.install_paths import ROOT_DIRECTORY

SIZES = (100, 10_000, 1_000_000)
PREDICTORS = 10
MAX_GB = 2
AFFAIRS = "affairs ~ age + yearsmarried + religiousness + occupation + rating"
# The same at every size, and the default of `crossbayes.fit`.
SAMPLING = ["--iterations", "3000", "--burn-in", "500"]
API_PROGRAM = """
import sys, pandas, crossbayes
crossbayes.effects(crossbayes.fit(pandas.read_csv(sys.argv[1]), "y ~ .", lower=0))
"""
# A child inherits its parent's peak RSS, so a small intermediate process measures it.
PEAK_RSS_PROGRAM = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], stdout=sys.stderr, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def write_rows(path, row_count):
    """A fifth of the rows are censored at 0."""
    rng = np.random.default_rng(row_count)
    x = rng.normal(size=(row_count, PREDICTORS))
    latent = x @ np.linspace(-0.5, 0.5, PREDICTORS) + rng.normal(size=row_count)
    frame = pd.DataFrame(x).add_prefix("x").assign(y=(latent - np.quantile(latent, 0.2)).clip(0))
    frame.round(6).to_csv(path, index=False)


def measure_process(*arguments):
    """Run Python with `arguments`; return the seconds and the largest process's peak GB."""
    start = time.perf_counter()
    command = [sys.executable, "-c", PEAK_RSS_PROGRAM, *map(str, arguments)]
    process = subprocess.run(command, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return time.perf_counter() - start, int(process.stdout) * 1024 / 1e9


def measure_command(file):
    options = ["--lower", "0", "--engines", "gibbs", "--dir", file.with_suffix(""), *SAMPLING]
    return measure_process("-m", "crossbayes", "fit", file, "y ~ .", *options)


def measure_python_api(file):
    return measure_process("-c", API_PROGRAM, file)


def measure_scaling(name, measure, files):
    results = [measure(file) for file in files]
    rows = []
    for i, (size, (seconds, _)) in enumerate(zip(SIZES, results, strict=True)):
        title, result = f"{name}, {size:,} rows", f"{seconds:.1f} s"
        if i:
            linear = results[i - 1][0] * size / SIZES[i - 1]
            rows.append(Row(title, result, f"linear growth: {linear:,.0f} s", linear / seconds, 1))
        else:
            rows.append(Row(title, result))
    title, memory = f"{name}, {SIZES[-1]:,} rows: peak memory of any process", results[-1][1]
    return [*rows, Row(title, f"{memory:.2f} GB", f"limit: {MAX_GB} GB", MAX_GB / memory, 1)]


def compare_with_bambi():
    import arviz_stats
    import bambi

    import crossbayes

    frame = pd.read_csv(ROOT_DIRECTORY / "examples" / "data" / "affairs.csv")
    frame["side"] = np.where(frame["affairs"] == 0, "left", "none")
    formula = AFFAIRS.replace("affairs", "censored(affairs, side)")

    def fit_with_crossbayes():
        return crossbayes.fit(frame, AFFAIRS, lower=0)

    def fit_with_bambi():
        with warnings.catch_warnings(action="ignore"):
            return bambi.Model(formula, frame).fit(chains=4, progressbar=False, random_seed=1)

    # These runs are also the warm-up for the timings.
    ess, bambi_ess = (
        float(arviz_stats.summary(f())["ess_bulk"].min())
        for f in (fit_with_crossbayes, fit_with_bambi)
    )
    seconds, bambi_seconds = measure_medians(
        lambda: measure_seconds(fit_with_crossbayes), lambda: measure_seconds(fit_with_bambi)
    )
    title = "crossbayes.fit on Affairs, warm"
    return [
        Row(
            title, f"{seconds:.2f} s", f"Bambi: {bambi_seconds:.1f} s", bambi_seconds / seconds, 10
        ),
        Row(f"{title}: least ESS", f"{ess:,.0f}", f"Bambi: {bambi_ess:,.0f}", ess / bambi_ess, 1),
    ]


def run_benchmark():
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory, f"rows_{size}.csv") for size in SIZES]
        for file, size in zip(files, SIZES, strict=True):
            write_rows(file, size)
        measure_python_api(files[0])  # compiles the sampler
        rows = measure_scaling("crossbayes fit to its report", measure_command, files)
        rows += measure_scaling(
            "crossbayes.fit and effects in a new process", measure_python_api, files
        )
    return rows + compare_with_bambi()
