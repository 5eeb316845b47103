import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.special import log_ndtr

from crossbayes.model.hook_loader import import_file
from crossbayes.utils.errors import FitError
from crossbayes.utils.install_paths import ROOT_DIRECTORY
from tests.helpers.censored_datasets import (
    CASES,
    TOBIT,
    assert_samples,
    build_tobit_data,
    compute_exact_moments,
)
from tests.helpers.studies import run_engine

pytestmark = pytest.mark.gibbs

truncated_normal = import_file(TOBIT.directory / "truncated_normal.py")
RNG = np.random.default_rng(1)
X, NOISE = RNG.uniform(1.5, 3, 60), RNG.normal(size=60)
LINE, LATENT = np.column_stack([np.ones(60), X]), -2 + 2 * X + NOISE


def build_left_censored_data(design, latent, fraction, **changes):
    limit = np.quantile(latent, fraction)
    lower = np.where(latent <= limit, -np.inf, latent)
    return build_tobit_data(design, lower, np.maximum(latent, limit), **changes)


def build_mixed_censoring_data():
    rounded = np.where(NOISE > 0, np.floor(LATENT), LATENT)
    lower, upper = np.minimum(rounded, 3.5), np.maximum(rounded + (NOISE > 0), 1)
    return build_tobit_data(
        LINE, np.where(LATENT < 1, -np.inf, lower), np.where(LATENT > 3.5, np.inf, upper)
    )


HARD_CASES = {
    "90% censored": build_left_censored_data(LINE, LATENT, 0.9),
    "90% censored, little noise": build_left_censored_data(LINE, 5 * X + 0.05 * NOISE, 0.9),
    "calendar year": build_left_censored_data(
        LINE * [1, 10] + [0, 2000], LATENT, 0.2, beta_sd=np.array([1e4, 10])
    ),
    "R² of 0.9999": build_left_censored_data(LINE, 20 * X + 0.087 * NOISE, 0.2, tau_rate=1e-3),
    "every kind of row": build_mixed_censoring_data(),
    "wide intervals": build_tobit_data(
        LINE, 4 * np.floor(LATENT / 4), 4 * np.floor(LATENT / 4) + 4
    ),
}


@pytest.mark.parametrize("case", HARD_CASES)
def test_gibbs_matches_quadrature(case):
    draws = run_engine("gibbs", HARD_CASES[case], iterations=20_000).draws
    assert_samples(draws, compute_exact_moments(HARD_CASES[case]), min_ess=3_000)


def test_fully_censored_data_match_rejection_sampling():
    rng, size = np.random.default_rng(2), 400_000
    beta, tau = rng.normal(0, 10, (size, 2)), rng.gamma(1, 10, size)
    design = LINE[:20]
    accepted = (beta @ design.T + rng.normal(size=(size, 20)) / np.sqrt(tau)[:, None] < 0).all(
        axis=1
    )
    prior = {"beta0": beta[accepted, 0], "beta1": beta[accepted, 1], "tau": tau[accepted]}
    data = build_tobit_data(design, np.full(20, -np.inf), np.zeros(20))
    draws = run_engine("gibbs", data, iterations=40_000).draws
    assert_samples(draws, {name: (x.mean(), x.std()) for name, x in prior.items()}, 1_000)


def test_very_narrow_intervals_give_the_posterior_of_exact_values():
    draws = run_engine("gibbs", build_tobit_data(LINE, LATENT, LATENT + 1e-10)).draws
    assert_samples(draws, compute_exact_moments(build_tobit_data(LINE, LATENT, LATENT)))


@pytest.mark.parametrize(
    ("low", "high"),
    [(-np.inf, b) for b in (2, 0, -0.5, -40, -1000)]
    + [(-1, 0.5), (-5, 0.1), (-0.1, 5), (9, 10), (-10, -9), (40, 41), (40, 40.01), (3, 3 + 1e-9)],
)
def test_truncated_draws_match_scipy(low, high):
    rng = np.random.default_rng(3)
    if np.isinf(low):
        draws = np.array(
            [truncated_normal.draw_below_bound(rng, float(high)) for _ in range(5_000)]
        )
    else:
        midpoint, radius = (low + high) / 2, (high - low) / 2
        draws = np.array(
            [truncated_normal.draw_within_interval(rng, midpoint, radius) for _ in range(5_000)]
        )
    assert low <= draws.min() <= draws.max() <= high
    assert stats.kstest(draws, stats.truncnorm(low, high).cdf).pvalue > 1e-3


@given(st.floats(-1e4, 40))
def test_log_normal_cdf_matches_scipy(bound):
    assert truncated_normal.log_normal_cdf(bound) == pytest.approx(
        log_ndtr(bound), rel=1e-12, abs=1e-14
    )


def test_log_interval_probability_matches_reference_values():
    assert truncated_normal.log_interval_probability(9.5, 0.5) == pytest.approx(
        -43.6282166323, abs=1e-9
    )
    assert truncated_normal.log_interval_probability(-40.5, 0.5) == pytest.approx(
        -804.608442, abs=1e-6
    )
    assert truncated_normal.log_interval_probability(3.0, 5e-13) == pytest.approx(
        stats.norm.logpdf(3) + np.log(1e-12)
    )


USER_SAMPLER = """
import numpy as np
from numba import njit
from .centre import centre

@njit(cache=True)
def draw(rng, count):
    return centre() + rng.standard_normal(count)

def chain(data, start, rng, sampling):
    return {"mu": draw(rng, sampling.kept)}
"""
JOB = """
import sys
from pathlib import Path
from crossbayes.model.hook_loader import import_file
from tests.helpers.studies import run_engine
mean = run_engine("gibbs", {}, model=sys.argv[1]).draws["mu"].mean()
print(round(mean), len(import_file(Path(sys.argv[1], "gibbs.py")).draw.stats.cache_hits))
"""


def test_compiled_code_is_reused_until_an_imported_file_changes(tmp_path):
    model = tmp_path / "model"
    model.mkdir()
    (model / "gibbs.py").write_text(USER_SAMPLER)
    paths = os.pathsep.join([str(ROOT_DIRECTORY), str(ROOT_DIRECTORY / "workflow")])
    env = os.environ | {"CROSSBAYES_CACHE": str(tmp_path / "cache"), "PYTHONPATH": paths}

    def run_job(centre):
        source = f"from numba import njit\n@njit(cache=True)\ndef centre():\n    return {centre}\n"
        (model / "centre.py").write_text(source)
        return subprocess.check_output([sys.executable, "-c", JOB, model], env=env, text=True)

    assert [run_job(5), run_job(5), run_job(7)] == ["5 0\n", "5 1\n", "7 0\n"]
    assert sorted(path.name for path in model.iterdir()) == ["centre.py", "gibbs.py"]


def test_file_without_chain_function_is_rejected(tmp_path):
    (tmp_path / "empty.py").write_text("")
    with pytest.raises(FitError, match=r"empty\.py has no function `chain`"):
        run_engine({"engine": "gibbs", "model_file": str(tmp_path / "empty.py")}, CASES["base"])
