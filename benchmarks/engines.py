"""Minimum bulk ESS per second of each engine against its baseline, excluding compilation."""

import importlib

import numpy as np
import pandas as pd

from benchmarks.harness import Row, load_data, measure_medians
from crossbayes.config.loader import merge_settings, read_study
from crossbayes.diagnostics.rhat_ess import compute_mixing_statistics
from crossbayes.engines.runner.fit import run_fit
from crossbayes.regression.censoring.response_data import build_response_data
from crossbayes.results.draws import Draws
from crossbayes.study.validation import check_study
from crossbayes.utils.install_paths import DEFAULT_STUDY, ROOT_DIRECTORY

ENGINES = ["stan", "pymc", "numpyro"]
# One chain on both sides: the rate does not depend on their number, and the baselines are slow.
STUDY = check_study(
    merge_settings(read_study(DEFAULT_STUDY), {"fits": ENGINES, "sampling": {"chains": 1}}),
    ROOT_DIRECTORY,
)


def build_censored_data(design, y):
    """Return data censored at 0, with the priors of the default study and the baselines."""
    k = design.shape[1]
    predictors = {
        "k": k,
        "X": design,
        "terms": [f"beta{j}" for j in range(k)],
        "prior_map": np.eye(k),
    }
    priors = {"beta_mean": np.zeros(k), "beta_sd": np.full(k, 10.0)}
    response = build_response_data(np.where(y > 0, y, -np.inf), y)
    return load_data(STUDY) | response | predictors | priors


def load_affairs_data():
    frame = pd.read_csv(ROOT_DIRECTORY / "examples/data/affairs.csv")
    predictors = frame[["age", "yearsmarried", "religiousness", "occupation", "rating"]]
    design = np.column_stack([np.ones(len(frame)), predictors])
    return build_censored_data(design, frame["affairs"].to_numpy(float))


def simulate_correlated_data(n=10_000, predictors=10, correlation=0.7, share_censored=0.2):
    rng = np.random.default_rng(1)
    lags = np.abs(np.subtract.outer(range(predictors), range(predictors)))
    x = rng.multivariate_normal(np.zeros(predictors), correlation**lags, n)
    latent = rng.normal(x @ rng.normal(0, 0.5, predictors))
    y = np.maximum(latent - np.quantile(latent, share_censored), 0)
    return build_censored_data(np.column_stack([np.ones(n), x]), y)


def compute_ess_per_second(draws, seconds):
    return compute_mixing_statistics(draws.values)["ess_bulk"].min() / seconds


def compare_with_baseline(plan, data):
    fit_baseline = importlib.import_module(f"benchmarks.baselines.{plan.engine}_fit").fit
    seeds = iter(range(1, 100))

    def measure_engine():
        fit = run_fit(plan, STUDY.model, data, next(seeds))
        return compute_ess_per_second(fit.draws, fit.record.sampling_seconds)

    def measure_baseline():
        tree = fit_baseline(data["X"], data["y"], 0.0, next(seeds), chains=1)
        return compute_ess_per_second(Draws.from_tree(tree), tree.attrs["sampling_seconds"])

    return measure_medians(measure_engine, measure_baseline)


def run_benchmark():
    cases = [
        ("default data", load_data(STUDY), 5),
        ("Affairs", load_affairs_data(), 3),
        ("n = 10,000, 10 correlated predictors", simulate_correlated_data(), 3),
    ]
    rows = []
    for data_name, data, target in cases:
        for plan in STUDY.fits:
            rate, baseline_rate = compare_with_baseline(plan, data)
            title = f"ESS per second, {plan.engine}, {data_name}"
            rows.append(
                Row(title, f"{rate:,.0f}", f"{baseline_rate:,.0f}", rate / baseline_rate, target)
            )
    return rows
