"""The Gibbs engine against R's MCMCpack::MCMCtobit, on one core, excluding compilation."""

import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats
from threadpoolctl import threadpool_limits

from benchmarks.harness import Row, load_data, measure_medians
from crossbayes.engines.runner.fit import run_fit
from crossbayes.engines.shared.r.installation import find_program
from crossbayes.engines.shared.r.worker import ONE_THREAD
from crossbayes.study.validation import check_study

SEED = 20
# MCMCtobit's prior on the precision is Gamma(c0 / 2, rate d0 / 2): these are the default study's.
# Each dataset has censored rows, so its minimum is its limit.
R_PROGRAM = """
suppressMessages(library(MCMCpack))
size <- as.integer(commandArgs(trailingOnly = TRUE))
rows <- as.data.frame(matrix(readBin("rows.bin", "double", size[1] * size[2]), size[1]))
fit <- function(chain, burn_in, kept) {
  MCMCtobit(V1 ~ ., rows, below = min(rows$V1), burnin = burn_in, mcmc = kept, seed = chain,
            b0 = 0, B0 = 0.01, c0 = 2, d0 = 0.2)
}
invisible(fit(1, 0, 2))
start <- Sys.time()
chains <- lapply(seq_len(size[3]), fit, size[4], size[5])
cat(as.numeric(Sys.time() - start, units = "secs"))
writeBin(unlist(lapply(chains, t)), "draws.bin")
"""
CASES = {
    "the default data": ({}, {}, 10),
    "100,000 rows, 10 predictors": (
        {"n": 100_000, "x_range": [-1, 1], "coefficients": [1.14] + [0.5, -0.5] * 5},
        {"iterations": 1_100, "burn_in": 100, "chains": 2},
        5,
    ),
    "1,000 rows": ({"n": 1_000, "limit": 4}, {"chains": 2}, None),
}


def compute_min_ess(draws):
    return array_stats.ess(draws, chain_axis=0, draw_axis=1).min()


def measure_gibbs_rate(study, data):
    """The time includes data preparation, as MCMCtobit's includes its initialization."""
    fit = run_fit(study.fits[0], study.model, data, SEED)
    return compute_min_ess(fit.draws.values) / fit.record.sampling_seconds


def measure_baseline_rate(sampling, data):
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "fit.R").write_text(R_PROGRAM)
        np.vstack([data["y"], data["X"][:, 1:].T]).tofile(Path(directory, "rows.bin"))
        size = (data["n"], data["k"], sampling.chains, sampling.burn_in, sampling.kept)
        command = [find_program("Rscript") or "Rscript", "fit.R", *map(str, size)]
        seconds = subprocess.check_output(command, cwd=directory, env=os.environ | ONE_THREAD)
        draws = np.fromfile(Path(directory, "draws.bin")).reshape(
            sampling.chains, sampling.kept, -1
        )
    return compute_min_ess(draws) / float(seconds)


def compare_with_baseline(name, simulate, sampling, target):
    settings = {"name": "gibbs", "data": {"simulate": simulate}, "sampling": sampling}
    study = check_study(settings | {"fits": ["gibbs"], "seed": SEED}, Path())
    data = load_data(study)
    measure_gibbs_rate(study, data)  # compiles
    rate, baseline_rate = measure_medians(
        lambda: measure_gibbs_rate(study, data),
        lambda: measure_baseline_rate(study.settings.sampling, data),
    )
    title = f"Gibbs, ESS per second: {name}, {data['censored'].mean():.0%} censored"
    return Row(
        title, f"{rate:,.0f}", f"{baseline_rate:,.0f} (MCMCtobit)", rate / baseline_rate, target
    )


def run_benchmark():
    with threadpool_limits(1):
        return [compare_with_baseline(name, *case) for name, case in CASES.items()]
