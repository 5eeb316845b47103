"""The model's likelihood and posterior against independent maximum likelihood estimates."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.special import ndtri

import crossbayes
from crossbayes.data.cells import clean_frame
from crossbayes.data.tabular import read_tabular
from crossbayes.model.loader import find_model
from crossbayes.model.posterior import Posterior
from crossbayes.regression.model_frame import build_model_frame
from crossbayes.regression.options import Censoring
from crossbayes.regression.response_transform import compute_log_jacobian
from crossbayes.utils.install_paths import ROOT_DIRECTORY
from tests.helpers.engine_cases import mark_engines
from tests.helpers.rscript import run_rscript

DATA = ROOT_DIRECTORY / "examples" / "data"
AFFAIRS = "affairs ~ age + yearsmarried + religiousness + occupation + rating"
BASE = pd.DataFrame(
    {
        "x": range(1, 11),
        "y": [0.5, 0.9, 0.5, 1.8, 1.6, 2.9, 2.7, 3.9, 3.6, 4.8],
        "cens": ["left", "none", "left", *["none"] * 7],
    }
)
LAB = pd.DataFrame(
    {
        "x": range(1, 11),
        "y": ["<0.5", "ND", "0.5", "< 2", "1.6", "2.9", "2.7", "", "3.6", ">4"],
        "dl": [0.5, 1, 0.5, 2, 1, 1, 1, 1, 1, 1],
    }
)
MIRRORED = BASE.assign(y=1000 - BASE.y, cens=BASE.cens.replace("left", "right"))
FAR_TAIL = pd.DataFrame({"y": [*ndtri((np.arange(400) + 0.5) / 400).round(6), ">40"]})
BY_COLUMN = {"censored": "cens"}
RIGHT = {"side": "right"}
# Each case: the data, formula and options; then the coefficients, sigma and the log-likelihood.
MAXIMA = {
    "left": (BASE, "y ~ x", BY_COLUMN, [-0.625018, 0.519374, 0.417520, -5.641395]),
    "mirrored": (MIRRORED, "y ~ x", BY_COLUMN, [1000.625018, -0.519374, 0.417520, -5.641395]),
    "detected at the limit": (
        BASE.assign(cens=["left", *["none"] * 9]), "y ~ x", BY_COLUMN,
        [-0.535644, 0.508497, 0.377749, -4.208123],
    ),
    "in the cells": (LAB, "y ~ x", {"lower": "dl"}, [-0.932541, 0.533780, 0.314706, -1.59624]),
    "far tail": (FAR_TAIL, "y ~ 1", {}, [0.100061, 2.235894, -892.738668]),
}  # fmt: skip
SURVREG = {
    "lung": ("log(time) ~ age + C(sex) + ph.karno", {"observed": "died", **RIGHT}),
    "veteran": ("log(time) ~ karno * trt + celltype", {"observed": "status", **RIGHT}),
    "stanford2": ("log(time) ~ poly(age, 2)", {"observed": "status", **RIGHT}),
    "pbc": ("log(time) ~ age + log(bili) + albumin", {"observed": "died", **RIGHT}),
    "cracks": ("interval(log(from), log(to)) ~ 1", {}),
    "hours": ("hours ~ education + experience + I(experience^2) + youngkids", {"lower": 0}),
    "tobin": ("durable ~ age + quant", {"lower": 0}),
}


def maximise_likelihood(frame, formula, options):
    """Return the maximum likelihood coefficients, sigma and log-likelihood, and the frame."""
    model, regression = find_model("tobit"), build_model_frame(frame, formula, Censoring(**options))
    posterior = Posterior.from_model(model, model.regress.build_dataset(regression, {}).data)
    centre, scale = posterior.guess

    def constrain_point(z):
        return posterior.constrain((centre + scale @ z)[None])

    optimum = minimize(
        lambda z: -posterior.log_likelihood(constrain_point(z))[0],
        0 * centre,
        jac="3-point",
        tol=1e-8,
    )
    *beta, tau = constrain_point(optimum.x)[0]
    return [*beta, tau**-0.5, -optimum.fun], regression


def compute_posterior_means(*arguments, **options):
    with warnings.catch_warnings(action="ignore"):  # of dropped rows
        posterior = crossbayes.fit(*arguments, **options).posterior
    return np.array([draws.mean() for draws in posterior.data_vars.values()])


@pytest.mark.parametrize("case", MAXIMA)
def test_mle_matches_known_values(case):
    frame, formula, options, expected = MAXIMA[case]
    np.testing.assert_allclose(
        maximise_likelihood(clean_frame(frame), formula, options)[0], expected, atol=6e-6
    )


@pytest.mark.gibbs
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [8.1742, -0.1793, 0.5541, -1.6862, 0.3261, -2.2850, 8.247080, -705.57622]),
        ({"upper": 4}, [7.9010, -0.1776, 0.5323, -1.6163, 0.3242, -2.2070, 7.943219, -500.04276]),
    ],
)
def test_affairs_mle_matches_published_values(options, expected):
    frame, options = read_tabular(DATA / "affairs.csv"), options | {"lower": 0}
    np.testing.assert_allclose(maximise_likelihood(frame, AFFAIRS, options)[0], expected, atol=6e-5)
    if "upper" not in options:
        errors = np.array([2.7414, 0.0791, 0.1345, 0.4038, 0.2544, 0.4078])
        shifts = compute_posterior_means(frame, AFFAIRS, **options)[:-1] - expected[:-2]
        assert (np.abs(shifts) < errors / 2).all()


@pytest.fixture(scope="module")
def survreg(tmp_path_factory):
    directory = tmp_path_factory.mktemp("survreg")
    script = Path(__file__).with_name("survreg.R")
    run_rscript(script, directory, DATA / "hours.csv")
    return directory


@pytest.mark.r
@pytest.mark.gibbs
@pytest.mark.parametrize("name", SURVREG)
def test_mle_matches_survreg(survreg, name):
    (formula, options), frame = SURVREG[name], read_tabular(survreg / f"{name}.csv")
    expected = json.loads((survreg / f"{name}.json").read_text())
    (*beta, sigma, log_likelihood), regression = maximise_likelihood(frame, formula, options)
    assert (np.abs(np.subtract(beta, expected["beta"])) < 1e-4 * np.array(expected["se"])).all()
    assert sigma == pytest.approx(expected["sigma"], rel=1e-5)
    in_file_units = log_likelihood + compute_log_jacobian(regression).sum()
    assert in_file_units == pytest.approx(expected["log_likelihood"], abs=1e-6)
    if name != "tobin":  # its 7 exact rows leave a skewed posterior
        shifts = compute_posterior_means(frame, formula, **options)[:-1] - expected["beta"]
        assert (np.abs(shifts) < np.array(expected["se"]) / 2).all()


def build_hard_case(name):
    rng = np.random.default_rng(4)
    frame = pd.DataFrame({"year": rng.integers(1990, 2021, 2000), "g": ["a", "b"] * 1000})
    t, noise = frame.year - 2005, rng.normal(size=2000)
    formula, latent, proportion = {
        "near-perfect fit": ("y ~ year", t + 0.09 * noise, 0.3),
        "heavy censoring": ("y ~ year", 0.1 * t + noise, 0.95),
        "calendar year": ("y ~ year * g + I(year^2)", t * (frame.g == "b") + t**2 / 9 + noise, 0.2),
        "thousands": ("y ~ year + g", 5e3 * t + 4e4 * (frame.g == "b") + 2e4 * noise, 0.2),
        "no intercept": ("y ~ 0 + g", 1e6 + noise, 0.2),
    }[name]
    return frame.assign(y=latent), formula, {"lower": float(np.quantile(latent, proportion))}


@pytest.mark.gibbs
@pytest.mark.parametrize(
    "name", ["near-perfect fit", "heavy censoring", "calendar year", "thousands", "no intercept"]
)
def test_default_priors_keep_posterior_mean_near_mle(name):
    frame, formula, options = build_hard_case(name)
    optimum = maximise_likelihood(clean_frame(frame), formula, options)[0][:-1]
    posterior = crossbayes.fit(frame, formula, **options, chains=2, iterations=5_000).posterior
    shifts = [
        (x.mean() - mle) / x.std() for x, mle in zip(posterior.values(), optimum, strict=True)
    ]
    assert np.abs(shifts).max() < 0.3


@pytest.mark.slow
@pytest.mark.gibbs
@pytest.mark.parametrize("engine", mark_engines("stan", "pymc", "numpyro", "jags", "laplace"))
def test_engine_is_shift_equivariant_for_all_censoring_types(engine):
    lower = [np.nan, 0.9, np.nan, 1.5, 1.6, 2.9, 2.7, 3.5, 3.6, 4.5]
    upper = [0.5, 0.9, 0.5, 2.5, 1.6, 2.9, 2.7, 4.0, 3.6, np.nan]
    frame = pd.DataFrame({"a": lower, "b": upper, "sigma": range(10)})
    baseline = crossbayes.fit(frame, "interval(a, b) ~ sigma", iterations=20_000).posterior
    shifted_frame = frame.assign(a=frame.a + 1e8, b=frame.b + 1e8)
    shifted = crossbayes.fit(shifted_frame, "interval(a, b) ~ sigma", engine=engine).posterior
    for name, shift in (("Intercept", 1e8), ("`sigma`", 0)):
        difference = (shifted[name].median() - shift - baseline[name].median()) / baseline[
            name
        ].std()
        assert abs(difference) < (0.3 if engine == "laplace" else 0.1)
