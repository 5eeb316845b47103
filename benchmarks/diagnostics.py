"""The CODA diagnostics against R's coda on one core, and their scaling with input size."""

import os
import subprocess
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, measure_medians, measure_seconds
from crossbayes import diagnostics

CHAINS, DRAWS, PARAMETERS = 4, 10_000, 100


def run_gelman_rubin(values):
    return diagnostics.gelman_rubin(values), diagnostics.multivariate_psrf(values)


def run_lagged_correlations(values):
    return diagnostics.autocorrelation(values), diagnostics.lagged_cross_correlation(values)


MAIN_CASES = {
    "Geweke": (diagnostics.geweke, "geweke.diag(x)"),
    "Gelman–Rubin": (run_gelman_rubin, "gelman.diag(x, autoburnin = FALSE)"),
    "Raftery–Lewis": (diagnostics.raftery_lewis, "raftery.diag(x)"),
    "Heidelberger–Welch": (diagnostics.heidelberger_welch, "heidel.diag(x)"),
    "Spectral ESS": (diagnostics.spectral_ess, "effectiveSize(x)"),
}
OTHER_CASES = {
    "Cross-correlation": (diagnostics.cross_correlation, "crosscorr(x)"),
    "Autocorrelation and lagged cross-correlation": (run_lagged_correlations, "autocorr(x)"),
}
R_PROGRAM = """
library(coda)
arguments <- commandArgs(trailingOnly = TRUE)
shape <- as.integer(arguments[2:4])
values <- array(readBin(arguments[1], "double", prod(shape)), rev(shape))
x <- mcmc.list(lapply(seq_len(shape[1]), function(i) mcmc(t(values[, , i]))))
for (call in arguments[-(1:4)]) cat(system.time(eval(str2lang(call)))[["elapsed"]], "")
"""


def simulate_chains(draws, parameters):
    """Return AR(1) chains with autocorrelations from -0.3 to 0.95."""
    rng = np.random.default_rng(1)
    values = np.empty((CHAINS, draws, parameters))
    for i, r in enumerate(np.linspace(-0.3, 0.95, parameters)):
        values[:, :, i] = lfilter([1], [1, -r], rng.normal(size=(CHAINS, draws)))
    return values


def time_coda(values, calls):
    """Return the seconds of each call, excluding R's start-up and input."""
    with tempfile.TemporaryDirectory() as directory:
        program, data = Path(directory, "time.R"), Path(directory, "draws.bin")
        program.write_text(R_PROGRAM)
        values.tofile(data)
        output = subprocess.check_output(
            ["Rscript", program, data, *map(str, values.shape), *calls],
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
        )
    return [float(field) for field in output.split()]


def run_main_diagnostics(values):
    for function, _ in MAIN_CASES.values():
        function(values)


def measure_peak_megabytes(values):
    """Return the peak allocation, excluding `values`."""
    tracemalloc.start()
    run_main_diagnostics(values)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare_with_coda(values):
    cases = MAIN_CASES | OTHER_CASES
    baseline_seconds = time_coda(values, [call for _, call in cases.values()])
    seconds = measure_medians(
        *(lambda f=f: measure_seconds(lambda: f(values)) for f, _ in cases.values())
    )
    size = f"{CHAINS} chains × {DRAWS:,} draws × {PARAMETERS} parameters"
    count = len(MAIN_CASES)
    total = f"Five main diagnostics, {size}", sum(seconds[:count]), sum(baseline_seconds[:count]), 5
    singles = [(*case, 1) for case in zip(cases, seconds, baseline_seconds, strict=True)]
    return [
        Row(title, f"{elapsed:.3f} s", f"coda {baseline:.2f} s", baseline / elapsed, target)
        for title, elapsed, baseline, target in [total, *singles]
    ]


def measure_scaling(name, small, large):
    small_time, large_time = measure_medians(
        *(lambda v=v: measure_seconds(lambda: run_main_diagnostics(v)) for v in (small, large))
    )
    small_peak, large_peak = measure_peak_megabytes(small), measure_peak_megabytes(large)
    return Row(
        f"Five main diagnostics, ten times the {name}",
        f"{large_time:.1f} s ({large_time / small_time:.1f}×), "
        f"{large_peak:.0f} MB ({large_peak / small_peak:.1f}×)",
        f"at the first size {small_time:.2f} s, {small_peak:.0f} MB",
    )


def run_benchmark():
    values = simulate_chains(DRAWS, PARAMETERS)
    with threadpool_limits(1):
        return [
            *compare_with_coda(values),
            measure_scaling("draws", values, simulate_chains(10 * DRAWS, PARAMETERS)),
            measure_scaling("parameters", values, simulate_chains(DRAWS, 10 * PARAMETERS)),
        ]
